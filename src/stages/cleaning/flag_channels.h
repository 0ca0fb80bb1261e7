#pragma once

#include <array>

#include "stages/cleaning/normalize.h"

namespace skymill {

/// Bit i of a mask stands for reason i. They are repeated in flag_channels.cl.
inline constexpr std::array<const char*, 6> flag_reasons = {"missing", "dead",     "user",
                                                            "iqrm",    "kurtosis", "narrowband"};

/// Thresholds are in standard deviations; infinity turns a test off.
struct ChannelTests {
    float iqrm = 0;
    float kurtosis = 0;
    float narrowband = 0;
    /// The raw spectra summed into one sample, if the user knows it.
    std::optional<double> accumulations;
    /// 1 for each channel that the user masks.
    std::vector<int> excluded;
};

/// Streams in frames with a row for each chunk.
struct ChannelFlags {
    StreamId mask{};
    /// The samples in each cell that are neither missing nor padding.
    StreamId counts{};
};

ChannelFlags add_channel_flags(Graph& graph, const Normalized& input, const ChannelTests& tests);

/// 1 for each channel that `ranges` names: a list of indices, frequencies, and ranges {from, to} of either.
std::vector<int> channels_in(const Setting& ranges, const StreamInfo& info, std::vector<std::string>& warnings);

}  // namespace skymill
