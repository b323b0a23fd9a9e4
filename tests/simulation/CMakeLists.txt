add_library(stage_simulated OBJECT fake_place.cpp simulate.cpp stories.cpp world.cpp)
target_link_libraries(stage_simulated PUBLIC stage_sync stage_transports)
target_compile_options(stage_simulated PRIVATE -O0)

add_executable(stage_simulation)
target_link_libraries(stage_simulation PRIVATE stage_simulated)
add_test(NAME simulation.copy COMMAND stage_simulation copy 1 2 twice)
add_test(NAME simulation.backup COMMAND stage_simulation backup 1 2)

# Builds the simulation with one line of the engine changed. It must then report `broken`.
function(plant_bug name file right wrong broken)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${file})
  file(READ ${PROJECT_SOURCE_DIR}/${file} sound)
  string(REPLACE "${right}" "${wrong}" planted "${sound}")
  if(planted STREQUAL sound)
    message(FATAL_ERROR "${file} no longer has: ${right}")
  endif()
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "${planted}" @ONLY)
  add_executable(${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_compile_options(${name} PRIVATE -O0 -w)
  target_link_libraries(${name} PRIVATE stage_simulated)
  # The first definition counts, and that is the planted one.
  target_link_options(${name} PRIVATE -Wl,--allow-multiple-definition)
  add_test(NAME simulation.finds_${name} COMMAND ${name} copy 2 4)
  set_tests_properties(simulation.finds_${name} PROPERTIES PASS_REGULAR_EXPRESSION "broken: ${broken}")
endfunction()

if(NOT STAGE_SANITIZE)
  plant_bug(publishing_a_fragment sync/copy/copier.cpp "Piece::Then::discard" "Piece::Then::publish"
            "no fragment has a final name")
  plant_bug(trusting_a_listing sync/safety/checks.cpp "if (found.is(ErrorKind::not_found)) return"
            "if (true) return" "nothing is destroyed on a guess")
  plant_bug(forgetting_the_intent sync/apply/send.cpp "if (step.agreed() == nullptr && !step.destination)"
            "if (true)" "a rerun finishes the job")
endif()
