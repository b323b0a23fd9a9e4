stage_library(stage_age)
target_link_libraries(stage_age PUBLIC stage_base PRIVATE OpenSSL::Crypto)
