// Inter-quartile range mitigation, IQRM (Morello, Rajwade & Stappers 2022, MNRAS 510, 1393), which finds the channels
// that are noisier than their neighbours. Each channel is compared with those at a series of lags. The quartiles of the
// differences at one lag, taken over the whole band, say how large a difference is ordinary. A channel votes against
// one that stands out from it, and a channel is masked if it gets more votes than one of its voters casts.
//
// The paper's threshold is 3 standard deviations. The default here is 4, which masks fewer clean channels.

#include <algorithm>

#include "stages/basic/metrics.h"
#include "stages/cleaning/detector.h"

namespace skymill {
namespace {

/// The quartiles come from at most so many channels, which one work-group sorts, and which give their range to 2 %.
constexpr Count most_compared = 4096;

/// As in the paper, each lag is half as long again as the one before, and they reach a tenth of the band.
Count count_lags(Count channels) {
    Count lags = 0;
    for (Count lag = 1; lag <= std::max<Count>(channels / 10, 2); lag = std::max(lag + lag / 2, lag + 1)) ++lags;
    return lags;
}

StreamId add_iqrm(const Cells& cells, float threshold, const Parameters& /*parameters*/) {
    const Count channels = cells.channels();
    const Count lags = count_lags(channels);
    StreamInfo by_lag = cells.info(Element::float32);
    // An odd stride does not keep to one place within the coarse channels that fine ones are often made from.
    const Count stride = ceil_div(channels, most_compared) | 1;
    const Count compared = ceil_div(channels, stride);
    by_lag.axes.back() = {"channel", compared};
    by_lag.axes.insert(by_lag.axes.end() - 1, Axis{"lag", lags});
    const StreamId contrasts =
        cells.add({.entry = "compare_channels", .arguments = {lags, compared, stride}, .outputs = {by_lag}})[0];
    const std::vector<StreamId> quartiles =
        add_metrics(cells.graph, contrasts,
                    {.names = {"p25", "median", "p75"}, .along = "channel", .window = compared, .step = compared});
    return cells.add({.entry = "detect_iqrm", .arguments = {lags, threshold}, .inputs = quartiles})[0];
}

}  // namespace

Detector iqrm_detector() {
    return {"iqrm", "4", "channels that are noisier than their neighbours (IQRM)", add_iqrm};
}

}  // namespace skymill
