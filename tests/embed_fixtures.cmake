# The tests give up root and may then be unable to enter the source tree, so fixtures are built in.
file(GLOB fixture_files CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/fixtures/*
     ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/inputs/format/*)
list(APPEND fixture_files ${PROJECT_SOURCE_DIR}/docs/backup-format.md)  # a test runs its shell lines
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${fixture_files})
set(fixture_rows "")
foreach(path ${fixture_files})
  get_filename_component(name ${path} NAME)
  file(READ ${path} hex HEX)
  string(APPEND fixture_rows "{\"${name}\", \"${hex}\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/generated/fixtures.inc CONTENT "${fixture_rows}")
