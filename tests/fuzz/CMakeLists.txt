add_library(stage_fuzz_targets OBJECT targets.cpp)
target_link_libraries(stage_fuzz_targets PUBLIC stage_age stage_cli)

add_executable(stage_fuzz_replay replay.cpp)
target_link_libraries(stage_fuzz_replay PRIVATE stage_fuzz_targets)
add_test(NAME fuzz.kept_inputs COMMAND stage_fuzz_replay ${CMAKE_CURRENT_SOURCE_DIR}/inputs)

# Only clang has libFuzzer; scripts/prove builds this.
add_executable(stage_fuzzer EXCLUDE_FROM_ALL fuzzer.cpp)
target_link_libraries(stage_fuzzer PRIVATE stage_fuzz_targets)
target_link_options(stage_fuzzer PRIVATE -fsanitize=fuzzer)
