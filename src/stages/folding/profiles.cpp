// The profiles of a fold that is lined up, and the S/N of its best boxcar, as PRESTO's prepfold and PSRCHIVE's pdmp
// give them (Lorimer & Kramer 2005, Handbook of Pulsar Astronomy, chapter 7).

#include "stages/folding/profiles.h"

#include <cmath>
#include <limits>

#include "core/median.h"

namespace skymill {
namespace {

constexpr float missing = std::numeric_limits<float>::quiet_NaN();

struct Boxcar {
    Count first = 0;
    Count width = 1;
    /// Its S/N against the other bins, if a sample had a noise of 1.
    double score = 0;
};

/// The boxcar with the highest S/N, on a profile with a mean of 0. It is no wider than `widest` turns, and holds the
/// phase `centre`. Each width tried is wider than the last by one part in `fineness`.
Boxcar best_boxcar(std::span<const FoldCell> profile, double centre, double widest, Count fineness) {
    const Count bins = std::ssize(profile);
    std::vector<double> sums(2 * bins);
    std::vector<double> counts(2 * bins);
    for (Count i = 0; i + 1 < 2 * bins; ++i) {
        const FoldCell& cell = profile[i < bins ? i : i - bins];
        sums[i + 1] = sums[i] + cell.sum;
        counts[i + 1] = counts[i] + cell.count;
    }
    const double total = counts[bins];
    const Count most_width = std::clamp<Count>(std::llround(widest * static_cast<double>(bins)), 1, bins / 2);
    const auto middle = static_cast<Count>((centre - std::floor(centre)) * static_cast<double>(bins));
    Boxcar best;
    double best_square = 0;
    for (Count width = 1; width <= most_width; width += 1 + width / fineness) {
        for (Count start = middle - width; start <= middle + 1; ++start) {
            const Count first = (start + bins) % bins;
            const double sum = sums[first + width] - sums[first];
            const double count = counts[first + width] - counts[first];
            const double variance = count * (total - count);
            if (sum * std::abs(sum) * total <= best_square * variance || variance <= 0) continue;
            best_square = sum * sum * total / variance;
            best = {first, width};
        }
    }
    best.score = std::sqrt(best_square);
    return best;
}

/// A swell of red noise can have a higher S/N than a faint pulse, so there the boxcar stays near the pulse's width.
double widest_boxcar(const PulseMatch& pulse) {
    constexpr double bright = 30;
    return pulse.snr > bright ? 0.5 : 3 * pulse.width;
}

/// The S/N that is reported comes from boxcars in steps of a sixteenth of their width.
Boxcar boxcar_on(std::span<const FoldCell> profile, const PulseMatch& pulse) {
    return best_boxcar(profile, pulse.phase, widest_boxcar(pulse), 16);
}

/// The mean of a sample, and its noise.
struct Level {
    double mean = 0;
    double noise = missing;
    /// How many bins they were measured in.
    double bins = 0;

    float in_noise_units(const FoldCell& cell) const {
        return cell.count > 0 ? static_cast<float>((cell.sum - mean * cell.count) / (noise * std::sqrt(cell.count)))
                              : missing;
    }
};

/// Measures the bins that are at least one pulse width away from the pulse, or else the quarter of the turn that is
/// furthest from it. Outliers among them, such as an interpulse, are left out.
Level off_pulse_level(std::span<const FoldCell> profile, const Boxcar& pulse) {
    // Four sigma, in units of the median absolute deviation.
    constexpr double outlier = 4 * 1.4826;
    const Count bins = std::ssize(profile);
    const Count wing = std::min(pulse.width, (bins * 3 / 4 - pulse.width) / 2);
    std::vector<FoldCell> cells;
    std::vector<double> values;
    for (Count i = pulse.width + wing; i < bins - wing; ++i) {
        const FoldCell& cell = profile[(pulse.first + i) % bins];
        if (cell.count == 0) continue;
        cells.push_back(cell);
        values.push_back(cell.sum / cell.count);
    }
    if (cells.size() < 2) return {};
    const Level rough{upper_median(values), 1};
    for (std::size_t i = 0; i < cells.size(); ++i) values[i] = std::abs(rough.in_noise_units(cells[i]));
    const double limit = outlier * upper_median(values);
    std::erase_if(cells, [&](const FoldCell& cell) { return std::abs(rough.in_noise_units(cell)) > limit; });

    double sum = 0;
    double count = 0;
    for (const FoldCell& cell : cells) {
        sum += cell.sum;
        count += cell.count;
    }
    Level level{sum / count, 1, static_cast<double>(cells.size())};
    double squares = 0;
    for (const FoldCell& cell : cells) squares += std::pow(level.in_noise_units(cell), 2);
    level.noise = squares > 0 ? std::sqrt(squares / static_cast<double>(cells.size() - 1)) : missing;
    return level;
}

/// The noise of a sample off the pulse. Where that agrees with the white noise of the whole fold, it is the latter,
/// which is known far better. So it is where a few bins happen to agree more closely.
double noise_beside(std::span<const FoldCell> profile, const Boxcar& pulse, const FoldFit& fit) {
    constexpr double few_bins = 32;
    const Level level = off_pulse_level(profile, pulse);
    const double excess = level.noise / fit.sample_noise() - 1;
    const bool is_white = std::abs(excess) < 3 / std::sqrt(2 * level.bins) || (excess < 0 && level.bins < few_bins);
    return is_white ? fit.sample_noise() : level.noise;
}

/// `pulse` is in the bins of `profiles`, and the values are in `bins`. The noise is measured in the fewer of the two,
/// since bins that were split are not independent.
std::vector<float> in_noise_units(const ProfileSet& profiles, const Boxcar& pulse, Count bins) {
    const Count fewer = std::min(bins, profiles.bins);
    const ProfileSet measured = profiles.rebinned(fewer);
    const ProfileSet shown = profiles.rebinned(bins);
    const Count first = pulse.first * fewer / profiles.bins;
    const Count width = std::min(ceil_div((pulse.first + pulse.width) * fewer, profiles.bins) - first, fewer / 2);
    std::vector<float> values;
    for (Count i = 0; i < profiles.size(); ++i) {
        const Level level = off_pulse_level(measured[i], {first, width});
        for (const FoldCell& cell : shown[i]) values.push_back(level.in_noise_units(cell));
    }
    return values;
}

}  // namespace

double boxcar_snr(const FoldCube& cube, const FoldFit& fit) {
    const std::vector<FoldCell> profile = cube.in_time(fit.corrections()).summed();
    const Boxcar boxcar = boxcar_on(profile, fit.pulse());
    return boxcar.score / off_pulse_level(profile, boxcar).noise;
}

FoldProfiles fold_profiles(const FoldCube& cube, const FoldFit& fit, Count bins,
                           const std::vector<double>& curve_sweeps) {
    const Corrections corrections = fit.corrections();
    const PulseMatch& pulse = fit.pulse();
    const ProfileSet in_time = cube.in_time(corrections);
    const ProfileSet in_frequency = cube.in_frequency(corrections);
    const ProfileSet whole{cube.bins, {0}, in_time.summed()};
    const Boxcar boxcar = boxcar_on(whole.cells, pulse);
    const double noise = noise_beside(whole.cells, boxcar, fit);
    // The lines of a brighter source, or red noise, can fill a profile with ripples that the matched filter ignores.
    const double snr =
        noise > 1.5 * fit.sample_noise() ? std::max(boxcar.score / noise, fit.evidence()) : boxcar.score / noise;
    FoldProfiles made{snr, static_cast<double>(boxcar.width) / static_cast<double>(cube.bins),
                      in_noise_units(whole, boxcar, bins), in_noise_units(in_time, boxcar, bins),
                      in_noise_units(in_frequency, boxcar, bins)};
    made.score = boxcar.score;
    for (const double sweep : curve_sweeps) {
        const double change = sweep - corrections.sweep;
        // The pulse is smeared towards one side, and its middle moves by about half as much as its end.
        const double widest = widest_boxcar(pulse) + std::abs(change);
        const Boxcar best = best_boxcar(in_frequency.summed(change), pulse.phase - change / 2, widest, 4);
        made.curve.push_back(static_cast<float>(best.score / boxcar.score * snr));
    }
    return made;
}

}  // namespace skymill
