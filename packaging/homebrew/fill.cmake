file(SHA256 "${ARCHIVE}" SHA256)
string(REPLACE " " "%20" URL "file://${ARCHIVE}")
configure_file("${CMAKE_CURRENT_LIST_DIR}/stage.rb" "${FORMULA}" @ONLY)
