stage_library(stage_cron)
target_link_libraries(stage_cron PUBLIC stage_base PRIVATE tomlplusplus::tomlplusplus)
