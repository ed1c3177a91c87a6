# libspanreel is preloaded into programs that may come with a zstd of their own, as conda's do, and
# the first libzstd.so.1 in a process serves all. So we link a private copy, where there is one that
# can go into a shared library.
include(CheckCSourceCompiles)

function(check_zstd_archive)
  set(CMAKE_REQUIRED_LIBRARIES ${ZSTD_ARCHIVE} Threads::Threads)
  set(CMAKE_REQUIRED_FLAGS -fPIC)
  set(CMAKE_REQUIRED_LINK_OPTIONS -shared LINKER:--exclude-libs,ALL LINKER:-z,text)
  check_c_source_compiles([[
    int ZSTD_compress2(void), ZSTD_decompressStream(void);
    int main(void) { return ZSTD_compress2() + ZSTD_decompressStream(); }]] ZSTD_ARCHIVE_FITS)
endfunction()

get_filename_component(zstd_folder "${zstd_LINK_LIBRARIES}" DIRECTORY)
find_library(ZSTD_ARCHIVE libzstd.a HINTS ${zstd_folder} NO_DEFAULT_PATH)
if(ZSTD_ARCHIVE)
  check_zstd_archive()
endif()

if(ZSTD_ARCHIVE_FITS)
  add_library(private-zstd STATIC IMPORTED)
  set_target_properties(private-zstd PROPERTIES
    IMPORTED_LOCATION ${ZSTD_ARCHIVE} INTERFACE_INCLUDE_DIRECTORIES "${zstd_INCLUDE_DIRS}")
  set(ZSTD_LIBRARY private-zstd)
else()
  message(STATUS "No static zstd: traced programs will share the system's libzstd with spanreel")
  set(ZSTD_LIBRARY PkgConfig::zstd)
endif()
