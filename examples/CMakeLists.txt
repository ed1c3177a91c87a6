pkg_check_modules(ffmpeg REQUIRED IMPORTED_TARGET libavformat libavcodec libswscale libavutil)

add_executable(video-pipeline
  video-pipeline/consume.c
  video-pipeline/decode.c
  video-pipeline/demux.c
  video-pipeline/main.c
  video-pipeline/pipeline.c
  video-pipeline/queue.c
  video-pipeline/scale.c)
target_link_libraries(video-pipeline PRIVATE spanreel::spanreel PkgConfig::ffmpeg Threads::Threads)

# It links no library: sreel itself has the functions.
add_library(logging-rule MODULE rules/logging.c)
target_include_directories(logging-rule PRIVATE ${PROJECT_SOURCE_DIR}/include)
