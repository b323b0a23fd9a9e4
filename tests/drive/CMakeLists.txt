# The stand-in as one file, for the C++ tests to take along when they give up root.
file(GLOB stand_in_sources CONFIGURE_DEPENDS standin/*.py)
add_custom_command(OUTPUT standin.pyz DEPENDS ${stand_in_sources}
  COMMAND ${CMAKE_COMMAND} -E rm -rf packed
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/standin packed/standin
  COMMAND ${PYTHON_PROGRAM} -m zipapp packed -m standin.__main__:main -o standin.pyz)
add_custom_target(stage_test_drive DEPENDS standin.pyz)
