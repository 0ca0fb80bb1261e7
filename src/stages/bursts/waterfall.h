#pragma once

#include <memory>
#include <mutex>
#include <span>

#include "stages/bursts/resolutions.h"

namespace skymill {

/// Where a waterfall lies, in the units of SweptBand.
struct WaterfallPlace {
    double dm = 0;
    /// The time at which pixel 0 begins, and the length of a pixel. Both are multiples of the resolution's factor.
    Count start = 0;
    Count pixel = 1;
    Count pixels = 0;
};

/// A dedispersed dynamic spectrum. Each pixel has the sum of its samples, and a weight, which is their count. So in
/// normalised data a sum over the square root of its weight has unit noise.
struct Waterfall : WaterfallPlace {
    /// Each channel's delay was rounded to this many samples.
    Count row = 1;
    Count sub_bands = 0;
    /// The sums as [sub-band][pixel], and then the weights.
    std::vector<float> planes;

    std::span<float> sums(Count sub_band) { return std::span(planes).subspan(sub_band * pixels, pixels); }
    std::span<float> weights(Count sub_band) { return sums(sub_bands + sub_band); }
    std::span<const float> sums(Count sub_band) const { return std::span(planes).subspan(sub_band * pixels, pixels); }
    std::span<const float> weights(Count sub_band) const { return sums(sub_bands + sub_band); }
};

/// Sums waterfalls on the device.
class WaterfallCutter {
public:
    /// Neighbours in `channels`, which are indices into the stream, are summed into sub-bands. `delays` has the delay
    /// of each in samples, for one unit of DM.
    WaterfallCutter(Device& device, const std::vector<int>& channels, const std::vector<double>& delays,
                    Count sub_bands);

    /// The bytes of one waterfall's planes.
    static Count bytes(Count sub_bands, Count pixels) { return 2 * sub_bands * pixels * 4; }

    /// Waits for the waterfall of the rows in `view`, whose channel 0 is `first_line`. Other rows are missing.
    /// Several threads may cut at once, while no other uses the device's compute queue.
    Waterfall cut(const Resolution& resolution, const View& view, Count first_line, const WaterfallPlace& place) const;
    /// Adds the rows in `view`, which are single samples, to planes on the device.
    void add(const View& view, Count first_line, const WaterfallPlace& place, const Slice& planes) const;

private:
    void launch(const Resolution& resolution, const View& view, Count first_line, const WaterfallPlace& place,
                const Slice& planes, bool adding) const;

    Device& device_;
    Count channels_;
    Count sub_bands_;
    Buffer order_;
    Buffer delays_;
    std::unique_ptr<std::mutex> launching_ = std::make_unique<std::mutex>();
};

}  // namespace skymill
