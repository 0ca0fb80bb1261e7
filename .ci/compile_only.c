// Compiles each of the named files for the first OpenCL device, and runs none, so that the driver may be told to write
// code for another processor. The name of each file is printed first, to show which one a crash came from.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

static char text[1 << 24];

int main(int count, char** paths) {
    cl_platform_id platform;
    cl_device_id device;
    if (count < 2 || clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS) {
        return 2;
    }
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    for (int i = 1; i < count; ++i) {
        fprintf(stderr, "%s\n", paths[i]);
        FILE* file = fopen(paths[i], "r");
        if (file == NULL) return 2;
        const size_t length = fread(text, 1, sizeof text, file);
        fclose(file);
        cl_program program = clCreateProgramWithSource(context, 1, (const char*[]){text}, &length, NULL);
        if (clBuildProgram(program, 1, &device, "-cl-std=CL1.2 -w", NULL, NULL) != CL_SUCCESS) {
            clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL);
            fputs(text, stderr);
            return 1;
        }
        clReleaseProgram(program);
    }
    return 0;
}
