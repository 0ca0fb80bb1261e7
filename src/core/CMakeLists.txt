skymill_layer(core)
target_link_libraries(skymill_core PUBLIC skymill_astro fmt::fmt Threads::Threads)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS SKYMILL_VERSION="${PROJECT_VERSION}")
