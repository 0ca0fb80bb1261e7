# The libraries that skymill links. The installed package includes this file too.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(yaml-cpp REQUIRED)
# Before 0.8, its target has no namespace.
if(NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp INTERFACE IMPORTED)
  target_link_libraries(yaml-cpp::yaml-cpp INTERFACE yaml-cpp)
endif()
find_package(OpenCL REQUIRED)
find_library(CLFFT_LIBRARY clFFT REQUIRED)
find_library(CLBLAST_LIBRARY clblast REQUIRED)
pkg_check_modules(IO_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL hdf5 liblz4 libdeflate cfitsio)
find_library(HDF5_HIGH_LEVEL hdf5_hl HINTS ${IO_LIBRARIES_LIBRARY_DIRS} REQUIRED)
pkg_check_modules(ERFA REQUIRED IMPORTED_TARGET GLOBAL erfa)

# A batch opens, reads and closes HDF5 files on several threads at once, and HDF5's default build has no lock.
file(WRITE ${CMAKE_BINARY_DIR}/hdf5_is_thread_safe.cpp [[
#include <H5pubconf.h>
#if !defined(H5_HAVE_THREADSAFE) && !defined(H5_HAVE_CONCURRENCY)
#error This HDF5 was built without thread safety.
#endif
int main() {}
]])
try_compile(hdf5_is_thread_safe ${CMAKE_BINARY_DIR} ${CMAKE_BINARY_DIR}/hdf5_is_thread_safe.cpp
            CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${IO_LIBRARIES_INCLUDE_DIRS}" OUTPUT_VARIABLE hdf5_trial_log)
if(NOT hdf5_is_thread_safe)
  message(FATAL_ERROR "skymill needs a thread-safe HDF5, such as Debian's or conda-forge's. Put the hdf5.pc of one on "
                      "PKG_CONFIG_PATH, and configure a new build folder. To build one, configure HDF5 with "
                      "-DHDF5_ENABLE_THREADSAFE=ON, and allow that beside its high-level library.\n${hdf5_trial_log}")
endif()
