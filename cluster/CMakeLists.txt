stage_library(stage_cluster)
target_link_libraries(stage_cluster PUBLIC stage_base stage_sync stage_transports
                      PRIVATE tomlplusplus::tomlplusplus)

file(GLOB profiles CONFIGURE_DEPENDS sites/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${profiles})
set(profile_rows "")
foreach(path ${profiles})
  get_filename_component(name ${path} NAME_WE)
  file(READ ${path} text)
  string(APPEND profile_rows "{\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/sites.inc CONTENT "${profile_rows}" @ONLY)
target_include_directories(stage_cluster PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
