// Preloaded into the program, this makes one OpenCL function fail, or runs a command in the middle of a run.
//
//   FAULT_AT       the function; clCreateProgramWithSource does not fail, but takes log2 for log10
//   FAULT_AFTER    a file that must exist first
//   FAULT_SKIP     how many calls then pass (0)
//   FAULT_TIMES    how many calls it strikes (1)
//   FAULT_COMMAND  a shell command to run in place of failing; $PPID is the program
//   FAULT_ROOM     the bytes that a result has room for; a limit on file sizes would strike the driver too
#include <CL/cl.h>
#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

long fault_number(const char* name, long otherwise) {
    const char* text = std::getenv(name);
    return text == nullptr ? otherwise : std::strtol(text, nullptr, 10);
}

bool must_fail(std::string_view function) {
    static std::atomic<long> calls = 0;
    const char* chosen = std::getenv("FAULT_AT");
    const char* after = std::getenv("FAULT_AFTER");
    if (chosen == nullptr || function != chosen || (after != nullptr && access(after, F_OK) != 0)) return false;
    const long call = calls++ - fault_number("FAULT_SKIP", 0);
    if (call < 0 || call >= fault_number("FAULT_TIMES", 1)) return false;
    const char* command = std::getenv("FAULT_COMMAND");
    // Unlike `system`, this leaves the program open to SIGINT meanwhile.
    std::FILE* shell = command == nullptr ? nullptr : popen(command, "w");
    return shell == nullptr || pclose(shell) < 0;
}

template <typename Function>
Function* real(const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

std::nullptr_t refused(cl_int* status, cl_int code) {
    if (status != nullptr) *status = code;
    return nullptr;
}

}  // namespace

extern "C" {

ssize_t pwrite(int descriptor, const void* bytes, size_t count, off_t offset) {
    const long room = fault_number("FAULT_ROOM", 0);
    if (room == 0 || offset + static_cast<off_t>(count) <= room)
        return real<ssize_t(int, const void*, size_t, off_t)>(__func__)(descriptor, bytes, count, offset);
    errno = ENOSPC;
    return -1;
}

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                           void (*notify)(const char*, const void*, size_t, void*), void* data, cl_int* status) {
    if (must_fail(__func__)) return refused(status, CL_DEVICE_NOT_AVAILABLE);
    return real<decltype(clCreateContext)>(__func__)(properties, count, devices, notify, data, status);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
    if (must_fail(__func__)) return refused(status, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    return real<decltype(clCreateBuffer)>(__func__)(context, flags, size, host, status);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts, const size_t* lengths,
                                     cl_int* status) {
    std::string text;
    for (cl_uint i = 0; i < count; ++i) text += lengths == nullptr ? texts[i] : std::string(texts[i], lengths[i]);
    const std::size_t call = text.find("log10(");
    if (call != std::string::npos && must_fail(__func__)) text.replace(call, 5, "log2");
    const char* whole = text.c_str();
    return real<decltype(clCreateProgramWithSource)>(__func__)(context, 1, &whole, nullptr, status);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                              const size_t* items, const size_t* group, cl_uint waits, const cl_event* wait_list,
                              cl_event* event) {
    if (must_fail(__func__)) return CL_OUT_OF_RESOURCES;
    return real<decltype(clEnqueueNDRangeKernel)>(__func__)(queue, kernel, dimensions, offset, items, group, waits,
                                                            wait_list, event);
}
}
