stage_library(stage_cli)
target_compile_definitions(stage_cli PRIVATE STAGE_VERSION="${PROJECT_VERSION}")
target_link_libraries(stage_cli
  PUBLIC stage_sync stage_transports stage_base
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json spdlog::spdlog tomlplusplus::tomlplusplus)

add_executable(stage main.cpp)
target_link_libraries(stage PRIVATE stage_cli)
set_target_properties(stage PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
