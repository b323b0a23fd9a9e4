stage_library(stage_cli)
target_compile_definitions(stage_cli PRIVATE STAGE_VERSION="${PROJECT_VERSION}")
target_link_libraries(stage_cli
  PUBLIC stage_serve stage_exec stage_jobs stage_places stage_sync stage_cluster stage_cron stage_transports stage_base
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json spdlog::spdlog tomlplusplus::tomlplusplus
          # Only for their versions.
          PkgConfig::libssh PkgConfig::libarchive PkgConfig::xxhash PkgConfig::zstd CURL::libcurl
          PkgConfig::utf8proc OpenSSL::Crypto ${CMAKE_DL_LIBS})

if(STAGE_DRIVE_CLIENT)
  file(READ ${STAGE_DRIVE_CLIENT} client)
  string(JSON client_id GET "${client}" installed client_id)
  string(JSON client_secret GET "${client}" installed client_secret)
endif()
target_compile_definitions(stage_cli PRIVATE
  STAGE_DRIVE_CLIENT_ID="${client_id}" STAGE_DRIVE_CLIENT_SECRET="${client_secret}")

add_executable(stage main.cpp)
target_link_libraries(stage PRIVATE stage_cli)
# Small files make many allocations that another thread frees, which glibc is slow at.
# Apple's linker has no such flags, and its allocator is not replaced by linking another.
find_package(mimalloc QUIET)
if(mimalloc_FOUND AND NOT STAGE_SANITIZE AND NOT APPLE)
  target_link_libraries(stage PRIVATE -Wl,--push-state,--no-as-needed mimalloc -Wl,--pop-state)
endif()
set_target_properties(stage PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
