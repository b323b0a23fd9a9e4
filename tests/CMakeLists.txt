if(APPLE)
  find_program(PYTHON_PROGRAM python3 REQUIRED)
  set(python_folders platform)
else()
  # Not one from a home folder, which the tests cannot enter once they have given up root.
  find_program(PYTHON_PROGRAM python3 HINTS /usr/bin REQUIRED)
  set(python_folders *)
endif()
file(GLOB python_tests RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS
     ${python_folders}/test_*.py)
foreach(path ${python_tests})
  string(REGEX REPLACE "(.*)/(.*)\\.py" "\\1.\\2" module ${path})
  add_test(NAME ${module} COMMAND ${PYTHON_PROGRAM} -B -m unittest tests.${module}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  # unittest exits with 0 after a skip, which ctest would show as a pass.
  set_tests_properties(${module} PROPERTIES SKIP_REGULAR_EXPRESSION "\nOK \\(skipped="
    ENVIRONMENT STAGE_PROGRAM=$<TARGET_FILE:stage> TIMEOUT 600 LABELS python COST 100)
endforeach()
# The private servers and preloaded libraries of the other tests need Linux.
if(APPLE)
  return()
endif()

find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_library(PAM_LIBRARY pam REQUIRED)
find_program(SSHD_PROGRAM sshd PATHS /usr/sbin /usr/local/sbin REQUIRED)
find_program(SFTP_SERVER_PROGRAM sftp-server
             PATHS /usr/lib/openssh /usr/libexec/openssh /usr/libexec /usr/lib/ssh REQUIRED)
include(GoogleTest)
add_subdirectory(drive)
add_subdirectory(fuzz)
add_subdirectory(s3)
if(STAGE_SIMULATION)
  add_subdirectory(simulation)
endif()

# These run inside or beside the system's sshd, which has no sanitizer runtime.
add_library(stage_test_account MODULE support/tools/account.cpp)
target_link_libraries(stage_test_account PRIVATE ${PAM_LIBRARY})
add_executable(stage_test_sftp_filter support/tools/sftp_filter.cpp)
target_link_libraries(stage_test_sftp_filter PRIVATE Threads::Threads)
add_library(stage_test_odd_disk MODULE support/tools/odd_disk.cpp)
foreach(tool stage_test_account stage_test_sftp_filter stage_test_odd_disk)
  target_compile_options(${tool} PRIVATE -fno-sanitize=all -O2 -fPIC)
  target_link_options(${tool} PRIVATE -fno-sanitize=all)
endforeach()

# Also supplies main(), which gives up root.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(stage_test_support STATIC ${support_sources})
add_dependencies(stage_test_support stage_test_account stage_test_sftp_filter stage_test_odd_disk
                 stage_test_drive stage_test_s3)
target_link_libraries(stage_test_support PUBLIC GTest::gtest Threads::Threads
                      PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(support/sandbox.cpp PROPERTIES COMPILE_DEFINITIONS
  "S3_RIG=\"${CMAKE_CURRENT_BINARY_DIR}/s3/rig.pyz\";DRIVE_STAND_IN=\"${CMAKE_CURRENT_BINARY_DIR}/drive/standin.pyz\";ACCOUNT_LIBRARY=\"$<TARGET_FILE:stage_test_account>\";ODD_DISK=\"$<TARGET_FILE:stage_test_odd_disk>\";SFTP_FILTER=\"$<TARGET_FILE:stage_test_sftp_filter>\";STAGE_PROGRAM=\"$<TARGET_FILE:stage>\"")
set_source_files_properties(support/sshd.cpp PROPERTIES COMPILE_DEFINITIONS
  "SSHD_PROGRAM=\"${SSHD_PROGRAM}\";SFTP_SERVER_PROGRAM=\"${SFTP_SERVER_PROGRAM}\"")
set_source_files_properties(support/controlled.cpp PROPERTIES COMPILE_DEFINITIONS
  "PYTHON_PROGRAM=\"${PYTHON_PROGRAM}\"")
include(embed_fixtures.cmake)
target_include_directories(stage_test_support INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/generated)

file(GLOB e2e_sources CONFIGURE_DEPENDS e2e/*.cpp)
if(e2e_sources)
  add_executable(stage_e2e_tests ${e2e_sources})
  add_dependencies(stage_e2e_tests stage)
  target_link_libraries(stage_e2e_tests PRIVATE stage_test_support)
  # These tests only watch other processes, so a short build matters most. `stage` itself keeps its
  # sanitizers.
  target_compile_options(stage_e2e_tests PRIVATE -O0 -g0 -fno-sanitize=all)
  gtest_discover_tests(stage_e2e_tests TEST_PREFIX e2e. DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 600 LABELS e2e)
endif()

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
if(unit_sources)
  add_executable(stage_unit_tests ${unit_sources})
  target_link_libraries(stage_unit_tests PRIVATE stage_age stage_cli stage_sync stage_transports stage_base
                        stage_test_support GTest::gmock rapidcheck)
  target_compile_options(stage_unit_tests PRIVATE -O0)
  gtest_discover_tests(stage_unit_tests TEST_PREFIX unit. DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 120 LABELS unit)
endif()
