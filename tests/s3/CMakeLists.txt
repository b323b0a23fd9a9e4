# The rig as one file, for the C++ tests to take along when they give up root.
set(rig_sources ${CMAKE_CURRENT_SOURCE_DIR}/rig.py ${CMAKE_CURRENT_SOURCE_DIR}/proxy.py)
set(server_source ${PROJECT_SOURCE_DIR}/bench/s3_server.py)
add_custom_command(OUTPUT rig.pyz DEPENDS ${rig_sources} ${server_source}
  COMMAND ${CMAKE_COMMAND} -E make_directory packed/tests/s3 packed/bench
  COMMAND ${CMAKE_COMMAND} -E touch packed/bench/__init__.py packed/tests/__init__.py
          packed/tests/s3/__init__.py
  COMMAND ${CMAKE_COMMAND} -E copy ${rig_sources} packed/tests/s3
  COMMAND ${CMAKE_COMMAND} -E copy ${server_source} packed/bench
  COMMAND ${PYTHON_PROGRAM} -m zipapp packed -m tests.s3.rig:main -o rig.pyz)
add_custom_target(stage_test_s3 DEPENDS rig.pyz)
