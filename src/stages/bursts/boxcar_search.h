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

/// Brings the peaks of some strips to the host, and waits for them.
class PeakReader {
public:
    /// `counts` and `peaks` are views of the tier's PeakStreams.
    PeakReader(Device& device, const Tier& tier, const View& counts, View peaks);

    /// Hands over the peaks of one of the views' strips, whose beams count from the tile's first. Returns how many
    /// others had to be dropped.
    Count read(Count strip, const std::function<void(const BoxcarPeak&)>& take) const;

private:
    Device& device_;
    const Tier& tier_;
    View peaks_;
    Count tiles_;
    std::vector<std::uint32_t> counts_;
};

}  // namespace skymill
