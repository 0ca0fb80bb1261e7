skymill_layer(report)
target_link_libraries(skymill_report PUBLIC skymill_io PRIVATE PkgConfig::REPORT_LIBRARIES)
skymill_embed(skymill_report page_assets page/*.css page/*.js)

# The loops that touch every value.
set_source_files_properties(plot/levels.cpp plot/shrink.cpp sheets/spectral_peaks.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
