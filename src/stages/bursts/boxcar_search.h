#pragma once

#include <memory>

#include "stages/bursts/boxcar.h"
#include "stages/bursts/tier.h"

namespace skymill {

/// The noise of a strip is measured over this many rows.
inline constexpr Count noise_window_rows = 2240;

/// The rows that a tier searches at once, given their length in seconds.
Count strip_rows_for(double row_seconds);

/// What the search of a tier leaves on the device, with a row for each strip.
struct PeakStreams {
    StreamId counts{};
    StreamId peaks{};
};

/// It sets `tier->rows` when it has run.
PeakStreams add_boxcar_search(Graph& graph, std::shared_ptr<Tier> tier);

/// Brings the peaks of some tiers to the host. It fetches the counts of all at once, and then their peaks.
class PeakReader {
public:
    /// Views of a tier's PeakStreams, and the first of their strips that is wanted.
    struct Source {
        const Tier* tier;
        View counts;
        View peaks;
        Count first_strip;
    };
    PeakReader(Device& device, std::vector<Source> sources);

    /// Hands over the peaks of one strip, whose beams count from the tile's first. Returns how many others had to be
    /// dropped.
    Count read(Count source, Count strip, const std::function<void(const BoxcarPeak&)>& take) const;

private:
    /// For each tile of a strip, how many peaks it kept and how many it dropped.
    std::span<const std::uint32_t> counts_of(Count source, Count strip) const;

    std::vector<Source> sources_;
    std::vector<std::vector<std::uint32_t>> counts_;
    /// The peaks of each strip of each source in turn. Strip s of source i is at `origins_[i] + s`.
    std::vector<std::vector<std::uint32_t>> peaks_;
    std::vector<Count> origins_;
};

}  // namespace skymill
