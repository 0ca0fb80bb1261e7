#pragma once

#include <cstdint>
#include <span>

namespace skymill {

/// Keeps the random numbers of each kind of noise apart. The index of a signal in its list is added to its purpose.
enum Purpose : std::uint64_t {
    white_purpose,
    red_purpose,
    narrowband_purpose,
    brightness_purpose = 1ULL << 32,
    uneven_series_purpose = 2ULL << 32,
    uneven_spectrum_purpose = 3ULL << 32,
    dropped_purpose = 4ULL << 32,
    sparks_purpose = 5ULL << 32,
    usual_dirt_purpose = 6ULL << 32,
};

/// Fills `into` with standard normal numbers that depend only on the three keys.
void fill_gaussian(std::span<float> into, std::uint64_t seed, std::uint64_t purpose, std::uint64_t index);

/// The first number that `fill_gaussian` gives.
float gaussian_number(std::uint64_t seed, std::uint64_t purpose, std::uint64_t index);

/// A number from 0 up to 1, which depends only on the three keys.
double uniform_number(std::uint64_t seed, std::uint64_t purpose, std::uint64_t index);

}  // namespace skymill
