cmake_minimum_required(VERSION 3.22)
project(stage VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Moves research data to and from clusters, and backs it up")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

option(BUILD_TESTING "Build the tests and the benchmark's link" ON)
# Most of a file's time goes into library headers, so files are compiled in batches.
option(CMAKE_UNITY_BUILD "Compile files in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 24)
option(STAGE_GDRIVE_LINK "Also install a link named gdrive" OFF)
set(STAGE_DRIVE_CLIENT "" CACHE FILEPATH "A site's OAuth client for `stage login`, as Google's JSON")
option(STAGE_WERROR "Treat warnings as errors" OFF)
set(STAGE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

# Designated initializers leave members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 reports these inside libstdc++'s own string and optional.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_UNITY_BUILD)
  # It takes each source file of a unity build for a header.
  add_compile_options(-Wno-subobject-linkage)
endif()
if(STAGE_WERROR)
  add_compile_options(-Werror)
endif()
if(STAGE_SANITIZE)
  # Relocating the sanitizers' tables would be much of the cost of each start.
  add_compile_options(-fsanitize=${STAGE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -fno-pie)
  add_link_options(-fsanitize=${STAGE_SANITIZE} $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-no-pie>)
endif()
add_compile_definitions(_FILE_OFFSET_BITS=64)
include_directories(${PROJECT_SOURCE_DIR})

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(CURL 7.85 REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(CLI11 REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(libssh REQUIRED IMPORTED_TARGET libssh)
pkg_check_modules(libarchive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

# One library for the calling folder, from every source file in it and below it.
function(stage_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
endfunction()

add_subdirectory(base)
add_subdirectory(transports)
add_subdirectory(sync)
add_subdirectory(cluster)
add_subdirectory(places)
add_subdirectory(cron)
add_subdirectory(jobs)
add_subdirectory(exec)
add_subdirectory(cli)
add_subdirectory(packaging)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
