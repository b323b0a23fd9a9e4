stage_library(stage_transports)
target_link_libraries(stage_transports PUBLIC stage_base
  PRIVATE PkgConfig::libssh CURL::libcurl OpenSSL::Crypto)
