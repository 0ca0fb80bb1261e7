#pragma once

#include <cstdint>
#include <span>

namespace skymill {

/// Fills `into` with standard normal numbers that depend only on the three keys.
void fill_gaussian(std::span<float> into, std::uint64_t seed, std::uint64_t purpose, std::uint64_t index);

}  // namespace skymill
