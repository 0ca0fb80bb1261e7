#pragma once

#include <span>

#include "core/recording_info.h"

namespace skymill {

/// "int8", "complex int16"
std::string describe_samples(const SampleFormat& format);

/// The unsigned type of 1, 2, 4 or 8 `bits`.
SampleType code_type(Count bits);

/// The levels of offset binary: each code less the middle of the range.
std::vector<float> centred_levels(Count bits);
std::vector<float> twos_complement_levels(Count bits);

/// Fills `values` from `packed`, starting at number `first`. A complex sample is two numbers.
template <typename Real>
void unpack_samples(const SampleFormat& format, const std::byte* packed, Count first, std::span<Real> values);

/// Writes a float32 for each little-endian IEEE half float.
void widen_halves(std::span<const std::byte> halves, std::byte* into);

/// Turns big-endian numbers of `width` bytes into little-endian ones.
void swap_bytes(std::span<std::byte> bytes, Count width);
/// Reverses the order of the numbers of 1, 2 or 4 `bits` in each byte.
void reverse_within_bytes(std::span<std::byte> bytes, Count bits);

}  // namespace skymill
