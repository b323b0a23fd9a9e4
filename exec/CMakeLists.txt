stage_library(stage_exec)
target_link_libraries(stage_exec PUBLIC stage_cron stage_sync stage_transports stage_base
                      PRIVATE PkgConfig::libarchive ZLIB::ZLIB)
