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
    by_lag.axes.insert(by_lag.axes.end() - 1, Axis{"lag", lags});
    const StreamId contrasts = cells.add({.entry = "compare_channels", .arguments = {lags}, .outputs = {by_lag}})[0];
    const std::vector<StreamId> quartiles =
        add_metrics(cells.graph, contrasts,
                    {.names = {"p25", "median", "p75"}, .along = "channel", .window = channels, .step = channels});
    return cells.add({.entry = "detect_iqrm", .arguments = {lags, threshold}, .inputs = quartiles})[0];
}

}  // namespace

Detector iqrm_detector() {
    return {"iqrm", "4", "channels that are noisier than their neighbours (IQRM)", add_iqrm};
}

}  // namespace skymill
