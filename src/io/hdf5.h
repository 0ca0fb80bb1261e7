#pragma once

#include <hdf5.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "core/attributes.h"

namespace skymill::hdf5 {

/// Throws Error unless the HDF5 that was loaded has a lock for threads. It may not be the one that the build checked.
void require_thread_safety();

/// Turns off HDF5's own printing of errors for the calling thread. Call it on entering HDF5 code.
void quiet();

/// Throws Error "`attempt`: HDF5's reason".
[[noreturn]] void fail_with_reason(std::string_view attempt);

/// Returns `status`, or throws if it is negative. `attempt` reads as "a.h5: cannot open /data".
template <typename Status>
Status check(Status status, std::string_view attempt) {
    if (status < 0) fail_with_reason(attempt);
    return status;
}

/// Owns any HDF5 identifier.
class Handle {
public:
    Handle() = default;
    Handle(hid_t id, std::string_view attempt) : id_(check(id, attempt)) {}
    Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
    Handle& operator=(Handle&& other) noexcept {
        std::swap(id_, other.id_);
        return *this;
    }
    ~Handle() {
        if (id_ >= 0) H5Idec_ref(id_);
    }

    operator hid_t() const { return id_; }
    /// Closes it now, and reports the failure of whatever that had to write.
    void close(std::string_view attempt) { check(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID)), attempt); }

private:
    hid_t id_ = H5I_INVALID_HID;
};

/// Opens a file for reading, and takes no lock on it: on many cluster file systems that fails.
Handle open_for_reading(const std::string& path, std::string_view attempt);
/// The access list for that.
Handle without_locks(std::string_view attempt);

/// Copies the stored bytes of the chunk at `corner`, which fill `into`, and returns the mask of the filters it skipped.
unsigned read_raw_chunk(hid_t dataset, const hsize_t* corner, std::span<std::byte> into, std::string_view attempt);

/// Variable-length UTF-8.
Handle text_type(std::string_view attempt);

/// The attributes of `object` that are one number or one string, of any width, fixed or variable in length.
Attributes read_attributes(hid_t object, std::string_view attempt);

/// One of those, if the object has it.
std::optional<Value> read_attribute(hid_t object, const char* name, std::string_view attempt);

/// As int64, float64 and variable-length UTF-8, replacing those of the same name.
void write_attributes(hid_t object, const Attributes& attributes, std::string_view attempt);

}  // namespace skymill::hdf5
