skymill_layer(astro)
target_link_libraries(skymill_astro PRIVATE fmt::fmt PkgConfig::ERFA)

set(sites_path ${PROJECT_SOURCE_DIR}/data/sites.csv)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sites_path})
file(READ ${sites_path} sites)
file(CONFIGURE OUTPUT sites_csv.h CONTENT "#pragma once\ninline constexpr const char* sites_csv = R\"(@sites@)\";\n" @ONLY)
target_include_directories(skymill_astro PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
