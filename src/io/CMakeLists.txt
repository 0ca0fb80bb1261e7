skymill_layer(io)
target_link_libraries(skymill_io PUBLIC skymill_core ${HDF5_HIGH_LEVEL} PkgConfig::IO_LIBRARIES)

# The loops that touch every sample.
set_source_files_properties(read/samples.cpp read/strided.cpp read/statistics.cpp read/hdf5/filters.cpp
                            read/hdf5/shuffle.cpp read/formats/psrfits.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
