cmake_minimum_required(VERSION 3.22)

file(STRINGS include/spanreel/common.h version_lines REGEX "^#define SREEL_VERSION_")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts . version)
project(spanreel VERSION ${version} LANGUAGES C
        DESCRIPTION "Tracing library and trace analyzer for accelerated pipelines")

option(SREEL_ANALYSIS "Build libspanreel-analysis and the sreel command" ON)
option(SREEL_TESTS "Build the tests (needs cmocka and pytest)" OFF)
option(SREEL_EXAMPLES "Build the examples (needs FFmpeg's libraries)" OFF)
set(SREEL_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/compiler.cmake)
include(cmake/nvidia.cmake)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd>=1.4)
include(cmake/private_zstd.cmake)

add_subdirectory(src)
if(SREEL_ANALYSIS)
  add_subdirectory(cli)
endif()
include(cmake/install.cmake)

if(SREEL_EXAMPLES)
  add_subdirectory(examples)
endif()
if(SREEL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
