# Programs that use NVIDIA's real headers. The tests of those that cannot be built are skipped.
if(TARGET nvtx_headers)
  add_library(nvtx-library SHARED nvtx_library.c)
  target_link_libraries(nvtx-library PRIVATE nvtx_headers)
  add_executable(nvtx-program nvtx_program.c)
  target_link_libraries(nvtx-program PRIVATE nvtx_headers nvtx-library Threads::Threads)
  add_executable(nvtx-with-spanreel nvtx_with_spanreel.c)
  target_link_libraries(nvtx-with-spanreel PRIVATE nvtx_headers spanreel::spanreel)
endif()
