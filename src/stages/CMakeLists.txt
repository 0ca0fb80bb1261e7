skymill_layer(stages)
pkg_check_modules(ERFA REQUIRED IMPORTED_TARGET GLOBAL erfa)
target_link_libraries(skymill_stages PUBLIC skymill_compute PkgConfig::ERFA)
