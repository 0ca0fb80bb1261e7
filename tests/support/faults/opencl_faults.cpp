// Preloaded into the program, this makes one OpenCL function fail, or runs a command in the middle of a run.
//
//   FAULT_AT       the function; clCreateProgramWithSource does not fail, but takes log2 for log10.
//                  Besides OpenCL's there are rename and H5is_library_threadsafe
//   FAULT_AFTER    a file that must exist first; each call waits half a second for it
//   FAULT_SKIP     how many calls then pass (0)
//   FAULT_TIMES    how many calls it strikes (1)
//   FAULT_COMMAND  a shell command to run in place of failing; $PPID is the program
//   FAULT_SIGNAL   a signal to raise in place of failing, by its number; 0 calls exit
//   FAULT_TEXT     clBuildProgram and rename are struck only for a source, or a path, that holds this
//   FAULT_GROUP    the largest group of each kernel that does not declare its own
//   FAULT_SLOW     the milliseconds that each result waits for its name
//   FAULT_ROOM     the bytes that a result has room for; a limit on file sizes would strike the driver too
#include <CL/cl.h>
#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

long fault_number(const char* name, long otherwise) {
    const char* text = std::getenv(name);
    return text == nullptr ? otherwise : std::strtol(text, nullptr, 10);
}

/// Results get their names on other threads, which a whole batch of small recordings could otherwise outrun.
bool appears(const char* path) {
    for (int tries = 0; tries < 100; ++tries) {
        if (access(path, F_OK) == 0) return true;
        usleep(5000);
    }
    return false;
}

bool must_fail(std::string_view function) {
    static std::atomic<long> calls = 0;
    const char* chosen = std::getenv("FAULT_AT");
    const char* after = std::getenv("FAULT_AFTER");
    if (chosen == nullptr || function != chosen || (after != nullptr && !appears(after))) return false;
    const long call = calls++ - fault_number("FAULT_SKIP", 0);
    if (call < 0 || call >= fault_number("FAULT_TIMES", 1)) return false;
    const long signal = fault_number("FAULT_SIGNAL", -1);
    if (signal == 0) std::exit(0);
    if (signal > 0) std::raise(static_cast<int>(signal));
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

thread_local std::string latest_source;

bool has_chosen_text(std::string_view whole) {
    const char* text = std::getenv("FAULT_TEXT");
    return text == nullptr || whole.find(text) != std::string_view::npos;
}

/// 0 where the driver's own limit stands.
std::size_t lowered_group_limit(cl_kernel kernel) {
    const long limit = fault_number("FAULT_GROUP", 0);
    std::array<std::size_t, 3> declared{};
    if (limit > 0) {
        real<decltype(clGetKernelWorkGroupInfo)>("clGetKernelWorkGroupInfo")(
            kernel, nullptr, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof declared, declared.data(), nullptr);
    }
    return declared[0] == 0 ? limit : 0;
}

}  // namespace

extern "C" {

int rename(const char* from, const char* to) noexcept {
    if (std::string_view(to).ends_with(".h5")) usleep(1000 * fault_number("FAULT_SLOW", 0));
    return has_chosen_text(from) && must_fail(__func__) ? -1 : real<int(const char*, const char*)>(__func__)(from, to);
}

int H5is_library_threadsafe(bool* is_safe) {
    *is_safe = !must_fail(__func__);
    return 0;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void (*notify)(cl_program, void*), void* data) {
    if (has_chosen_text(latest_source) && must_fail(__func__)) return CL_BUILD_PROGRAM_FAILURE;
    return real<decltype(clBuildProgram)>(__func__)(program, count, devices, options, notify, data);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, size_t size,
                                void* value, size_t* written) {
    const cl_int status =
        real<decltype(clGetKernelWorkGroupInfo)>(__func__)(kernel, device, name, size, value, written);
    if (const std::size_t limit = lowered_group_limit(kernel); limit > 0 && name == CL_KERNEL_WORK_GROUP_SIZE)
        *static_cast<std::size_t*>(value) = limit;
    return status;
}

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
    latest_source = text;
    const char* whole = text.c_str();
    return real<decltype(clCreateProgramWithSource)>(__func__)(context, 1, &whole, nullptr, status);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                              const size_t* items, const size_t* group, cl_uint waits, const cl_event* wait_list,
                              cl_event* event) {
    if (must_fail(__func__)) return CL_OUT_OF_RESOURCES;
    if (const std::size_t limit = lowered_group_limit(kernel); limit > 0 && group[0] > limit)
        return CL_INVALID_WORK_GROUP_SIZE;
    return real<decltype(clEnqueueNDRangeKernel)>(__func__)(queue, kernel, dimensions, offset, items, group, waits,
                                                            wait_list, event);
}
}
