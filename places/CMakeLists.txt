stage_library(stage_places)
target_link_libraries(stage_places PUBLIC stage_cluster stage_sync stage_transports stage_base
                      PRIVATE tomlplusplus::tomlplusplus)
