stage_library(stage_transports)
target_compile_definitions(stage_transports PRIVATE STAGE_VERSION="${PROJECT_VERSION}")
target_link_libraries(stage_transports PUBLIC stage_base PkgConfig::pugixml
  PRIVATE PkgConfig::libssh CURL::libcurl OpenSSL::Crypto)
