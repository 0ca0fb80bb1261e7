#pragma once

#include <CL/cl.h>

#include <memory>
#include <string_view>
#include <type_traits>

#include "core/count.h"

namespace skymill {

/// Throws DeviceError "cannot `attempt`: CL_...", unless `status` is CL_SUCCESS.
void check_cl(cl_int status, std::string_view attempt);

/// Shares one OpenCL object, such as a `cl_mem`.
template <typename Raw>
using Shared = std::shared_ptr<std::remove_pointer_t<Raw>>;

/// Takes over the reference to `raw`.
template <typename Raw>
Shared<Raw> adopt(Raw raw, cl_int (*release)(Raw)) {
    return raw == nullptr ? nullptr : Shared<Raw>(raw, release);
}

/// Marks the end of a command. An empty event is one that has already happened.
using Event = Shared<cl_event>;

void wait_for(const Event& event);

/// Memory on a device. Copies share it.
struct Buffer {
    Shared<cl_mem> memory;
    Count bytes = 0;

    cl_mem get() const { return memory.get(); }
};

/// A position in a buffer, in elements. As a kernel argument it fills two parameters: the pointer, then a `long`.
struct Slice {
    Buffer buffer;
    Count offset = 0;

    Slice operator+(Count elements) const { return {buffer, offset + elements}; }
};

}  // namespace skymill
