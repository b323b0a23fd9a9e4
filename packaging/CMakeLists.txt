include(GNUInstallDirs)

add_custom_command(OUTPUT stage.1 COMMAND stage --manual > stage.1 DEPENDS stage)
add_custom_target(stage_manual ALL DEPENDS stage.1)

# A library from conda or a module stays found once the program is installed.
if(NOT DEFINED CMAKE_INSTALL_RPATH)
  set_target_properties(stage PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
install(TARGETS stage)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/stage.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completions/stage.bash RENAME stage
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
set(STAGE_ZSH_DIR ${CMAKE_INSTALL_DATADIR}/zsh/site-functions CACHE STRING "For zsh's completions")
install(FILES completions/stage.zsh RENAME _stage DESTINATION ${STAGE_ZSH_DIR})
install(FILES completions/stage.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(FILES ../README.md ../CHANGELOG.md ../CONTRIBUTING.md ../LICENSE TYPE DOC)
install(FILES ../bench/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/bench)
install(DIRECTORY ../docs TYPE DOC)

# Each of these is left out unless it is asked for, as by `cmake --install --component gdrive`.
install(FILES lmod/stage.lua RENAME ${PROJECT_VERSION}.lua
        DESTINATION ${CMAKE_INSTALL_DATADIR}/modulefiles/stage COMPONENT module EXCLUDE_FROM_ALL)
file(CREATE_LINK stage ${CMAKE_CURRENT_BINARY_DIR}/gdrive SYMBOLIC)
if(NOT STAGE_GDRIVE_LINK)
  set(on_request EXCLUDE_FROM_ALL)
endif()
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gdrive TYPE BIN COMPONENT gdrive ${on_request})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The stage authors")
set(CPACK_PACKAGE_DESCRIPTION "It needs only SFTP on the cluster, and asks for a second factor once.
Its backups, on any disk, in S3 or on Google Drive, outlast a scratch purge.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "openssh-client, ca-certificates")
include(CPack)
