skymill_layer(compute)
target_link_libraries(skymill_compute PUBLIC skymill_core ${CLFFT_LIBRARY} ${CLBLAST_LIBRARY} OpenCL::OpenCL)
target_compile_definitions(skymill_compute PUBLIC CL_TARGET_OPENCL_VERSION=120)
skymill_embed(skymill_compute kernel_files ${PROJECT_SOURCE_DIR}/cl_kernels/*.cl)
# VkFFT is one huge header with global names of its own.
set_source_files_properties(fft/vkfft.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
