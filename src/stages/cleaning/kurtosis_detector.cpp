// The generalised spectral kurtosis estimator (Nita & Gary 2010, MNRAS 406, L60). For power that is the sum of N raw
// spectra of Gaussian noise, the variance over the squared mean is 1 / N. A steady carrier makes that ratio smaller,
// and interference that comes and goes makes it larger.
//
// The ratio means nothing once an offset has been subtracted from the power, as many recorders do. So unless the user
// gives N, it is fitted to the band, and the test is made only where the fit agrees with the header.

#include <cmath>

#include "stages/basic/metrics.h"
#include "stages/cleaning/detector.h"
#include "stages/cleaning/pulse_guard.h"

namespace skymill {
namespace {

StreamId add_kurtosis(const Cells& cells, float threshold, const Parameters& parameters) {
    const bool given = parameters.has("accumulations");
    const StreamInfo& samples = cells.samples();
    const double by_header = std::abs(samples.observation.channel_width) * 1e6 * samples.axes[0].step;
    const auto accumulations = static_cast<float>(given ? parameters.number("accumulations") : by_header);

    const PulseGuard guard(cells);
    const Count channels = cells.channels();
    const StreamId ratios = cells.add({.entry = "relative_variances", .outputs = {cells.info(Element::float32)}})[0];
    const std::vector<StreamId> median = add_metrics(
        cells.graph, ratios, {.names = {"median"}, .along = "channel", .window = channels, .step = channels});
    return cells.add({.entry = "detect_kurtosis",
                      .arguments = guard.after({threshold, accumulations, int{given}}),
                      .inputs = median,
                      .chunks_each_side = guard.chunks_each_side})[0];
}

}  // namespace

Detector kurtosis_detector() {
    return {"kurtosis",
            "5",
            "spectral kurtosis, where the data keep their true zero",
            add_kurtosis,
            {{.name = "accumulations",
              .help = "The raw power spectra summed in each sample, for spectral kurtosis. By default it is fitted, "
                      "and the test is made only where the fit agrees with the header.",
              .least = 0.5}}};
}

}  // namespace skymill
