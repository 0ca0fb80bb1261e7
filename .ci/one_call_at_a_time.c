// Oclgrind is not safe for threads, as OpenCL requires. Preloaded ahead of it, this puts one lock around the calls
// that skymill's other threads make, and those that they could disturb. All their arguments are integers or pointers.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

#define PARAMETERS long a, long b, long c, long d, long e, long f, long g, long h, long i, long j
#define LOCKED(name)                                              \
    long name(PARAMETERS) {                                       \
        long (*const next)(PARAMETERS) = dlsym(RTLD_NEXT, #name); \
        pthread_mutex_lock(&lock);                                \
        const long result = next(a, b, c, d, e, f, g, h, i, j);   \
        pthread_mutex_unlock(&lock);                              \
        return result;                                            \
    }

LOCKED(clCreateBuffer)
LOCKED(clReleaseMemObject)
LOCKED(clReleaseEvent)
LOCKED(clWaitForEvents)
LOCKED(clFlush)
LOCKED(clFinish)
LOCKED(clSetKernelArg)
LOCKED(clEnqueueMapBuffer)
LOCKED(clEnqueueUnmapMemObject)
LOCKED(clEnqueueReadBuffer)
LOCKED(clEnqueueWriteBuffer)
LOCKED(clEnqueueCopyBuffer)
LOCKED(clEnqueueFillBuffer)
LOCKED(clEnqueueNDRangeKernel)
LOCKED(clEnqueueMarkerWithWaitList)
LOCKED(clEnqueueBarrierWithWaitList)
LOCKED(clBuildProgram)
LOCKED(clCreateProgramWithSource)
LOCKED(clReleaseProgram)
