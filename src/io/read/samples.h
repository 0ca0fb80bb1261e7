#pragma once

#include <span>

#include "core/recording_info.h"

namespace skymill {

/// "int8", "complex int16"
std::string describe_samples(const SampleFormat& format);

/// The levels of offset binary: each code less the middle of the range.
std::vector<float> centred_levels(Count bits);

/// Fills `values` from `packed`, starting at number `first`. A complex sample is two numbers.
template <typename Real>
void unpack_samples(const SampleFormat& format, const std::byte* packed, Count first, std::span<Real> values);

/// Turns big-endian numbers of `width` bytes into little-endian ones.
void swap_bytes(std::span<std::byte> bytes, Count width);

}  // namespace skymill
