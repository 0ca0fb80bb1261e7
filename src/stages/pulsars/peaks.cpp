#include "stages/pulsars/peaks.h"

#include <cmath>
#include <numeric>
#include <tuple>

#include "astro/dispersion.h"
#include "core/error.h"
#include "stages/pulsars/noise_blocks.h"

namespace skymill {

double Peak::power() const {
    return std::accumulate(powers.begin(), powers.end(), 0.0);
}

bool is_stronger_peak(const Peak& a, const Peak& b) {
    if (a.sigma != b.sigma) return a.sigma > b.sigma;
    const auto key = [](const Peak& peak) {
        return std::tuple(peak.frequency, peak.beam, std::abs(peak.acceleration), peak.acceleration,
                          std::isnan(peak.dm) ? 0 : peak.dm, peak.powers.size(), peak.power());
    };
    return key(a) < key(b);
}

Table peak_table(std::span<const Peak> peaks, Count most_harmonics) {
    Table table{.columns = {{"period", "s"},
                            {"frequency", "Hz"},
                            {"dm", dm_unit},
                            {"acceleration", "m/s^2"},
                            {"sigma"},
                            {.name = "harmonics", .integer = true},
                            {"power"},
                            {.name = "beam", .integer = true},
                            {"dm_step", dm_unit}}};
    Array powers{"powers", {{"peak", std::ssize(peaks)}, {.name = "harmonic", .length = most_harmonics, .origin = 1}}};
    powers.values.reserve(peaks.size() * most_harmonics);
    for (const Peak& peak : peaks) {
        table.add_row({1 / peak.frequency, peak.frequency, peak.dm, peak.acceleration, peak.sigma, peak.harmonics(),
                       peak.power(), peak.beam, peak.dm_step});
        powers.values.insert(powers.values.end(), peak.powers.begin(), peak.powers.end());
        powers.values.resize(table.rows() * most_harmonics, static_cast<float>(not_measured));
    }
    table.arrays.push_back(std::move(powers));
    return table;
}

std::vector<Peak> peaks_of(const Table& table) {
    const Array* powers = table.array("powers");
    if (powers == nullptr) fail("the input must be the table of `harmonics`");
    const auto number = [&](const char* name) { return number_attribute(table.attributes, name); };
    std::vector<Peak> peaks(table.rows(), {.resolution = number("resolution"),
                                           .sampling = number("sample_rate"),
                                           .noise = {number("averaged"), number("trials")}});
    for (const auto& [name, member] : {std::pair{"frequency", &Peak::frequency},
                                       {"sigma", &Peak::sigma},
                                       {"dm", &Peak::dm},
                                       {"dm_step", &Peak::dm_step},
                                       {"acceleration", &Peak::acceleration},
                                       {"beam", &Peak::beam}}) {
        const std::vector<double>& column = table.column(name);
        for (Count row = 0; row < table.rows(); ++row) peaks[row].*member = column[row];
    }
    const std::vector<double>& harmonics = table.column("harmonics");
    for (Count row = 0; row < table.rows(); ++row) {
        const float* first = &powers->values[row * powers->axes[1].length];
        peaks[row].powers.assign(first, first + static_cast<Count>(harmonics[row]));
    }
    return peaks;
}

HarmonicSearch::HarmonicSearch(const Axis& frequencies, Count entries_per_bin, Count most_harmonics,
                               double shortest_period, double longest_period)
    : hertz_per_entry(frequencies.step),
      resolution(frequencies.step * static_cast<double>(entries_per_bin)),
      sampling(2 * frequencies.at(frequencies.length - 1)) {
    const double lowest =
        std::max(1 / (longest_period * hertz_per_entry), static_cast<double>(first_whitened_bin * entries_per_bin));
    const double highest = 1 / (shortest_period * hertz_per_entry);
    const auto within = [&](double entry) {
        return static_cast<Count>(std::min(entry, static_cast<double>(frequencies.length)));
    };
    for (Count harmonics = 1; harmonics <= most_harmonics; harmonics *= 2) {
        const auto factor = static_cast<double>(harmonics);
        levels.push_back(between(within(std::ceil(lowest * factor)), within(std::floor(highest * factor) + 1)));
    }
}

double HarmonicSearch::sums() const {
    Count total = 0;
    for (const Range level : levels) total += level.count;
    return static_cast<double>(total);
}

Peak HarmonicSearch::peak(Count highest_entry, std::vector<float> powers, const Significance& noise) const {
    Peak made{.resolution = resolution, .sampling = sampling, .noise = noise, .powers = std::move(powers)};
    made.frequency = static_cast<double>(highest_entry) * hertz_per_entry / made.harmonics();
    made.sigma = noise.sigma(made.power(), made.harmonics());
    return made;
}

}  // namespace skymill
