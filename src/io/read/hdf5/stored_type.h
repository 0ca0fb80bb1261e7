#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>

#include "core/recording_info.h"
#include "io/hdf5.h"

namespace skymill {

/// How the elements of an HDF5 dataset become samples. Any integer, float, bit field or enumeration is taken, and
/// a pair of one of them as a complex number. Those that are no `SampleType` become floats.
class StoredType {
public:
    StoredType() = default;
    /// Throws Error, naming `place`, if `type` is no number.
    StoredType(hdf5::Handle type, const std::string& place);

    hid_t handle() const { return type_; }
    /// Of one element, as stored.
    Count bytes() const { return bytes_; }
    const SampleFormat& samples() const { return samples_; }
    /// Whether a sample is as large as an element, and `convert` can be given the same bytes twice.
    bool converts_in_place() const { return in_place_; }

    /// Turns `stored`, which is overwritten, into samples. Safe from several threads at once.
    void convert(std::span<std::byte> stored, std::byte* into) const;

private:
    void find_parts();
    /// Packs the real and the imaginary part of each element together, in that order.
    std::span<std::byte> gather_parts(std::span<std::byte> stored) const;
    void convert_in_library(std::span<const std::byte> numbers, std::byte* into) const;

    /// The last three are converted here too, as the library does that slowly and on one core.
    enum class Number { plain, other, half, int64, uint64 };

    std::string place_;
    hdf5::Handle type_;
    Count bytes_ = 0;
    SampleFormat samples_;
    /// The type of a real element, or of each part of a complex one.
    hdf5::Handle number_type_;
    Count number_bytes_ = 0;
    Number number_ = Number::other;
    bool big_endian_ = false;
    /// Of the real and the imaginary part, where they are not packed in that order.
    std::optional<std::array<Count, 2>> part_offsets_;
    bool in_place_ = false;
};

}  // namespace skymill
