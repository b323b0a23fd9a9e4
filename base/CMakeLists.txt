stage_library(stage_base)
target_link_libraries(stage_base
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE PkgConfig::xxhash PkgConfig::zstd OpenSSL::Crypto)
