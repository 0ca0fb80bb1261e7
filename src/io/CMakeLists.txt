skymill_layer(io)
pkg_check_modules(IO_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL hdf5 liblz4 libdeflate cfitsio)
find_library(HDF5_HIGH_LEVEL hdf5_hl HINTS ${IO_LIBRARIES_LIBRARY_DIRS} REQUIRED)
target_link_libraries(skymill_io PUBLIC skymill_core ${HDF5_HIGH_LEVEL} PkgConfig::IO_LIBRARIES)

# The loops that touch every sample.
set_source_files_properties(read/samples.cpp read/strided.cpp read/statistics.cpp read/hdf5/filters.cpp
                            read/hdf5/shuffle.cpp read/formats/psrfits.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
