#include "stages/voltages/signals.h"

#include <numbers>

namespace skymill::test {

Samples voltages(Count times, Count beams, Count pols, Count channels, bool complex, bool reversed) {
    Samples samples(times, beams, pols, channels, complex);
    const double width = (complex ? 1 : 0.5) * (reversed ? -1 : 1);
    samples.info.axes[time_axis].step = 1e-6;
    samples.info.axes[channel_axis] = {"channel", channels, "MHz", 1400, width};
    samples.info.observation.channel_width = width;
    samples.info.observation.polarisations = Polarisations::voltages;
    return samples;
}

std::complex<double> sample_at(Samples& samples, Count time, Series series) {
    const float* parts = &samples.at(time, series.beam, series.pol, series.channel);
    return {parts[0], samples.info.samples.complex ? parts[1] : 0};
}

void add_tone(Samples& samples, Series series, double cycles, std::complex<double> amplitude) {
    for (Count time = 0; time < samples.info.rows(); ++time) {
        const auto value = amplitude * std::polar(1.0, 2 * std::numbers::pi * cycles * static_cast<double>(time));
        float* parts = &samples.at(time, series.beam, series.pol, series.channel);
        parts[0] += static_cast<float>(value.real());
        if (samples.info.samples.complex) parts[1] += static_cast<float>(value.imag());
    }
}

std::string chain(const std::string& stages) {
    return "{stages: [" + stages + "], outputs: [out]}";
}

Count peak_of(const std::vector<double>& values, Range range) {
    const auto first = values.begin() + range.first;
    return std::max_element(first, first + range.count) - first;
}

}  // namespace skymill::test
