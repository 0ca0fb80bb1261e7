skymill_layer(stages)
target_link_libraries(skymill_stages PUBLIC skymill_compute PkgConfig::ERFA)
skymill_embed(skymill_stages site_files ${PROJECT_SOURCE_DIR}/data/sites.csv)
set_source_files_properties(pulsars/refine.cpp pulsars/folder.cpp PROPERTIES COMPILE_OPTIONS -O3)
