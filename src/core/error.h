#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace skymill {

/// A fault with a message for the user: the place, the cause and the remedy. It fails one recording (exit status 1).
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The command line or the pipeline is wrong, whatever the recording (exit status 2).
class UsageError : public Error {
public:
    using Error::Error;
};

/// An OpenCL call failed; the device is opened afresh for the next recording.
class DeviceError : public Error {
public:
    using Error::Error;
};

/// There is no device to run on (exit status 3).
class NoDeviceError : public Error {
public:
    using Error::Error;
};

template <typename Kind = Error, typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
    throw Kind(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace skymill
