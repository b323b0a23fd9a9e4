stage_library(stage_sync)
target_link_libraries(stage_sync PUBLIC stage_base stage_transports PRIVATE PkgConfig::libarchive)
