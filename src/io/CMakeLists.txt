skymill_layer(io)
target_link_libraries(skymill_io PUBLIC skymill_candidates ${HDF5_HIGH_LEVEL} PkgConfig::IO_LIBRARIES)
