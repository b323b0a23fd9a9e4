stage_library(stage_base)
set_source_files_properties(clock.cpp json.cpp toml.cpp platform/limits.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(STAGE_SANITIZE)
  target_compile_definitions(stage_base PRIVATE STAGE_SANITIZED)
endif()
# xxHash can pick AVX2 at run time, where it was built to.
include(CheckCXXSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::xxhash)
check_cxx_symbol_exists(XXH3_128bits_update_dispatch xxh_x86dispatch.h STAGE_XXH_DISPATCH)
if(STAGE_XXH_DISPATCH)
  target_compile_definitions(stage_base PRIVATE STAGE_XXH_DISPATCH)
endif()

target_link_libraries(stage_base
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE spdlog::spdlog PkgConfig::xxhash PkgConfig::zstd OpenSSL::Crypto
          PkgConfig::utf8proc nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus
          ${CMAKE_DL_LIBS})
