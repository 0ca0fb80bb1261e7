#include "support/sky.h"

#include <doctest/doctest.h>

#include <cmath>

#include "core/text.h"

namespace skymill::test {

Samples sky(Count times, Count channels, Count beams, unsigned seed) {
    Samples samples(times, beams, 1, channels);
    samples.noise(seed, 50);
    samples.info.observation.channel_width = -256.0 / static_cast<double>(channels);
    samples.info.axes[channel_axis].step = samples.info.observation.channel_width;
    return samples;
}

Count delay_of(const Samples& samples, double dm, Count channel, double dispersion_constant) {
    const Axis& band = samples.info.axes[channel_axis];
    const double top = std::max(band.at(0), band.at(band.length - 1));
    const double seconds = dispersion_constant * dm * (std::pow(band.at(channel), -2) - std::pow(top, -2));
    return std::llround(seconds / samples.info.axes[time_axis].step);
}

void inject(Samples& samples, const Pulse& pulse, double dispersion_constant) {
    const Range lit = pulse.channels.empty() ? Range{0, samples.info.axes[channel_axis].length} : pulse.channels;
    const auto height = static_cast<float>(pulse.snr / std::sqrt(static_cast<double>(lit.count * pulse.width)));
    for (Count channel = lit.first; channel < lit.end(); ++channel) {
        const Count first = pulse.start + delay_of(samples, pulse.dm, channel, dispersion_constant);
        for (Count time = std::max<Count>(first, 0); time < std::min(first + pulse.width, samples.info.rows());
             ++time) {
            samples.at(time, pulse.beam, 0, channel) += height;
        }
    }
}

double ideal_snr(Samples& samples, const Pulse& pulse) {
    const Range lit = pulse.channels.empty() ? Range{0, samples.info.axes[channel_axis].length} : pulse.channels;
    double sum = 0;
    for (Count channel = lit.first; channel < lit.end(); ++channel) {
        const Count first = pulse.start + delay_of(samples, pulse.dm, channel);
        for (Count time = first; time < first + pulse.width; ++time) {
            const float value = samples.at(time, pulse.beam, 0, channel);
            sum += std::isfinite(value) ? value - 50 : 0;
        }
    }
    return sum / std::sqrt(static_cast<double>(lit.count * pulse.width));
}

Samples mirrored(Samples samples) {
    Axis& band = samples.info.axes[channel_axis];
    for (auto spectrum = samples.values.begin(); spectrum != samples.values.end(); spectrum += band.length) {
        std::reverse(spectrum, spectrum + band.length);
    }
    band.origin = band.at(band.length - 1);
    band.step = -band.step;
    samples.info.observation.channel_width *= -1;
    return samples;
}

std::vector<Count> rows_of(const Table& bursts, const Samples& samples, const Pulse& pulse) {
    const Range lit = pulse.channels.empty() ? Range{0, samples.info.axes[channel_axis].length} : pulse.channels;
    const Count slack = 2 * pulse.width + 6;
    std::vector<Count> rows;
    for (Count row = 0; row < bursts.rows(); ++row) {
        const double error = bursts.column("dm")[row] - pulse.dm;
        const Count one_end = delay_of(samples, error, lit.first);
        const Count other_end = delay_of(samples, error, lit.end() - 1);
        const Count smear = std::abs(one_end - other_end);
        const Count lag = static_cast<Count>(bursts.column("sample")[row]) + (one_end + other_end) / 2 - pulse.start -
                          pulse.width / 2;
        const bool in_beam = bursts.column("beam")[row] == static_cast<double>(pulse.beam);
        if (in_beam && smear <= slack && std::abs(lag) <= slack) rows.push_back(row);
    }
    return rows;
}

double snr_of(const Table& bursts, const Samples& samples, const Pulse& pulse) {
    const std::vector<Count> rows = rows_of(bursts, samples, pulse);
    return rows.size() == 1 ? bursts.column("snr")[rows[0]] : 0;
}

Results search(const Samples& samples, std::vector<std::string> sets, RunSettings settings) {
    settings.sets = std::move(sets);
    settings.sets.insert(settings.sets.begin(), "dm_max=1000");
    return run_pipeline("bursts", samples, settings);
}

Table believed(Table bursts) {
    std::vector<Count> rows;
    for (Count row = 0; row < bursts.rows(); ++row) {
        if (bursts.column("interference")[row] == 0) rows.push_back(row);
    }
    bursts.keep_rows(rows);
    return bursts;
}

Results expect_just(Samples samples, const std::vector<Pulse>& pulses, double share, std::vector<std::string> sets) {
    for (const Pulse& pulse : pulses) inject(samples, pulse);
    Results results = search(samples, std::move(sets));
    const Table bursts = believed(results.tables.at("bursts"));
    for (const Pulse& pulse : pulses) {
        CAPTURE(pulse.start);
        CHECK(snr_of(bursts, samples, pulse) > share * std::min(pulse.snr, ideal_snr(samples, pulse)));
    }
    INFO(listing(bursts));
    CHECK(bursts.rows() == std::ssize(pulses));
    return results;
}

double attribute(const Table& table, const std::string& name) {
    const Value& value = table.attributes.at(name);
    return std::holds_alternative<Count>(value) ? static_cast<double>(std::get<Count>(value)) : std::get<double>(value);
}

std::string all_warnings(const Results& results) {
    return joined(results.warnings, "\n");
}

std::string listing(const Table& bursts) {
    std::string text;
    for (Count row = 0; row < std::min<Count>(bursts.rows(), 20); ++row) {
        for (const char* name : {"snr", "dm", "sample", "width", "beam", "band_low", "band_high", "members"}) {
            text += fmt::format(" {} {:g}", name, bursts.column(name)[row]);
        }
        text += fmt::format(" {}\n", bursts.texts("reason")[row]);
    }
    return text;
}

bool same_bursts(const Table& a, const Table& b) {
    for (const char* name : {"dm_index", "sample", "width", "beam", "members", "interference", "group"}) {
        if (a.column(name) != b.column(name)) return false;
    }
    const auto close = [&](const char* name) { return relative_rms(a.column(name), b.column(name)) < 1e-4; };
    return a.rows() == 0 || (close("snr") && close("dm"));
}

}  // namespace skymill::test
