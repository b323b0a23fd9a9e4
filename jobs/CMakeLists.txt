stage_library(stage_jobs)
target_link_libraries(stage_jobs PUBLIC stage_cron stage_sync stage_transports stage_base
                      PRIVATE tomlplusplus::tomlplusplus)
