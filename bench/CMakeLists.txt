# Also a project of its own, so that bench/run can time any binary without stage's libraries.
cmake_minimum_required(VERSION 3.22)
project(stage_bench LANGUAGES CXX)

add_executable(stage-link link.cpp)
target_compile_features(stage-link PRIVATE cxx_std_20)
# A slow link would be timed in place of the tools, so optimise whatever the build type.
target_compile_options(stage-link PRIVATE -O2)

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_library(slow-disk MODULE slow_disk.cpp)
  target_compile_features(slow-disk PRIVATE cxx_std_20)
  # It is loaded into programs that have no sanitizer.
  target_compile_options(slow-disk PRIVATE -fno-sanitize=all -O2 -fPIC)
  target_link_options(slow-disk PRIVATE -fno-sanitize=all)
endif()
