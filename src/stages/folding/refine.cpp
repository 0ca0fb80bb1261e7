// Optimises the period and DM of a fold without folding again, as PRESTO's prepfold and PSRCHIVE's pdmp do (Lorimer &
// Kramer 2005, Handbook of Pulsar Astronomy, chapter 6). A small error in period shifts the pulse in proportion to
// time, and one in DM in proportion to the dispersion delay, so both are undone by rotating the cube's profiles in
// phase. The two are searched in turn on grids of whole bins, for the highest boxcar S/N, and then between bins in the
// Fourier domain.

#include "stages/folding/refine.h"

#include <cmath>
#include <complex>
#include <limits>
#include <numbers>
#include <numeric>
#include <span>
#include <utility>

#include "core/median.h"

namespace skymill {
namespace {

constexpr float missing = std::numeric_limits<float>::quiet_NaN();
/// The S/N that is reported comes from boxcars in steps of a sixteenth of their width. The search makes do with steps
/// of a quarter, which are quicker and lose less than a tenth of the S/N.
constexpr Count reported_fineness = 16;

using Profile = std::vector<FoldCell>;

/// Adds the profile `from`, rotated to earlier phase by the whole number of bins nearest to `turns`.
void add_rotated(std::span<FoldCell> to, const FoldCell* from, double turns) {
    const Count bins = std::ssize(to);
    const Count shift = (std::llround(turns * static_cast<double>(bins)) % bins + bins) % bins;
    const auto add = [](FoldCell* into, const FoldCell* source, Count count) {
        for (Count i = 0; i < count; ++i) {
            into[i].sum += source[i].sum;
            into[i].count += source[i].count;
        }
    };
    add(to.data(), from + shift, bins - shift);
    add(to.data() + bins - shift, from, shift);
}

struct Boxcar {
    Count first = 0;
    Count width = 1;
    /// Its S/N against the other bins, if a sample had a noise of 1.
    double score = 0;
};

/// The boxcar with the highest S/N, on a profile with a mean of 0. Each width tried is wider than the last by one part
/// in `fineness`.
Boxcar best_boxcar(const Profile& profile, Count fineness = 4) {
    const Count bins = std::ssize(profile);
    std::vector<double> sums(2 * bins);
    std::vector<double> counts(2 * bins);
    for (Count i = 0; i + 1 < 2 * bins; ++i) {
        const FoldCell& cell = profile[i < bins ? i : i - bins];
        sums[i + 1] = sums[i] + cell.sum;
        counts[i + 1] = counts[i] + cell.count;
    }
    const double total = counts[bins];
    Boxcar best;
    double best_square = 0;
    for (Count width = 1; width <= bins / 2; width += 1 + width / fineness) {
        for (Count first = 0; first < bins; ++first) {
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

/// The profiles of the sub-integrations, or those of the sub-bands. A correction rotates each in proportion to its
/// position, which runs from 0 to 1.
struct ProfileSet {
    const std::vector<double>* positions;
    Count bins;
    std::vector<FoldCell> cells = std::vector<FoldCell>(positions->size() * bins);

    std::span<FoldCell> profile_at(Count index) { return {&cells[index * bins], static_cast<std::size_t>(bins)}; }

    Profile summed(double correction) const {
        Profile profile(bins);
        for (Count i = 0; i < std::ssize(*positions); ++i) {
            add_rotated(profile, &cells[i * bins], correction * (*positions)[i]);
        }
        return profile;
    }

    /// The best of the corrections `step` apart within `reach` of `start`, and between `least` and `most`. Of equals,
    /// the nearest to `start`.
    double best_correction(double start, double reach, double step, double least, double most) const {
        double best = start;
        double best_score = best_boxcar(summed(start)).score;
        for (Count i = 1; static_cast<double>(i) * step <= reach; ++i) {
            for (const double sign : {-1, 1}) {
                const double trial = start + sign * static_cast<double>(i) * step;
                if (trial < least || trial > most) continue;
                const double score = best_boxcar(summed(trial)).score;
                if (score <= best_score) continue;
                best = trial;
                best_score = score;
            }
        }
        return best;
    }
};

/// Improves a correction to a fraction of a bin, by rotating the profiles' harmonics. It returns the correction within
/// half a pulse width of `start`, and between `least` and `most`, that gives the summed profile the most power in the
/// harmonics of a pulse `width` turns wide.
double polished(const ProfileSet& profiles, double start, double width, double least, double most) {
    constexpr int steps_each_side = 100;
    const auto turn = [](double turns) { return std::polar(1.0, 2 * std::numbers::pi * turns); };
    const double step = width / 2 / steps_each_side;
    std::vector<double> scores(2 * steps_each_side + 1);
    for (Count harmonic = 1; harmonic <= std::min(profiles.bins / 2, static_cast<Count>(1 / width)); ++harmonic) {
        const auto k = static_cast<double>(harmonic);
        const std::complex<double> per_bin = turn(-k / static_cast<double>(profiles.bins));
        std::vector<std::complex<double>> sums(scores.size());
        for (Count index = 0; index < std::ssize(*profiles.positions); ++index) {
            std::complex<double> term;
            for (Count bin = profiles.bins - 1; bin >= 0; --bin)
                term = term * per_bin + double{profiles.cells[index * profiles.bins + bin].sum};
            const double position = k * (*profiles.positions)[index];
            term *= turn(position * (start - width / 2));
            const std::complex<double> per_step = turn(position * step);
            for (std::complex<double>& sum : sums) sum += std::exchange(term, term * per_step);
        }
        // The weights fall off as the powers of a smooth pulse of that width do, so high harmonics add little noise.
        const double weight = std::exp(-std::pow(1.5 * k * width, 2));
        for (std::size_t i = 0; i < scores.size(); ++i) scores[i] += weight * std::norm(sums[i]);
    }
    const auto best = std::ranges::max_element(scores);
    // One profile alone, or an empty fold, is the same at every correction.
    if (*best <= scores[steps_each_side] * (1 + 1e-9)) return start;
    return std::clamp(start + step * static_cast<double>(best - scores.begin() - steps_each_side), least, most);
}

/// Sums the cube over sub-bands, or else over sub-integrations, with both corrections applied.
ProfileSet collapsed(const FoldCube& cube, bool keep_time, double drift, double sweep) {
    ProfileSet profiles{keep_time ? &cube.subints : &cube.subbands, cube.bins};
    const FoldCell* cells = cube.cells.data();
    for (Count subint = 0; subint < std::ssize(cube.subints); ++subint) {
        for (Count subband = 0; subband < std::ssize(cube.subbands); ++subband, cells += cube.bins) {
            add_rotated(profiles.profile_at(keep_time ? subint : subband), cells,
                        drift * cube.subints[subint] + sweep * cube.subbands[subband]);
        }
    }
    return profiles;
}

/// Takes out the mean of each sub-band, and with it whatever is left of the baseline and the bandpass. Each mean is
/// taken over at least four turns, since a mean over a part of a turn would take the pulse out too.
void remove_means(FoldCube& cube) {
    constexpr double least_turns = 4;
    const Count subints = std::ssize(cube.subints);
    const Count subbands = std::ssize(cube.subbands);
    const auto spans = static_cast<Count>(std::clamp(cube.turns / least_turns, 1.0, static_cast<double>(subints)));
    const auto for_each_cell = [&](const auto& visit) {
        FoldCell* cell = cube.cells.data();
        for (Count subint = 0; subint < subints; ++subint) {
            for (Count subband = 0; subband < subbands; ++subband) {
                for (Count bin = 0; bin < cube.bins; ++bin)
                    visit(*cell++, subint * spans / subints * subbands + subband);
            }
        }
    };
    std::vector<double> sums(spans * subbands);
    std::vector<double> counts(spans * subbands);
    for_each_cell([&](const FoldCell& cell, Count mean) {
        sums[mean] += cell.sum;
        counts[mean] += cell.count;
    });
    for_each_cell([&](FoldCell& cell, Count mean) {
        if (cell.count > 0) cell.sum = static_cast<float>(cell.sum - sums[mean] / counts[mean] * cell.count);
    });
}

/// The mean of a sample, and its noise.
struct Level {
    double mean = 0;
    double noise = missing;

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
    Level level{sum / count, 1};
    double squares = 0;
    for (const FoldCell& cell : cells) squares += std::pow(level.in_noise_units(cell), 2);
    level.noise = squares > 0 ? std::sqrt(squares / static_cast<double>(cells.size() - 1)) : missing;
    return level;
}

std::vector<float> in_noise_units(std::span<const FoldCell> profiles, Count bins, const Boxcar& pulse) {
    std::vector<float> values;
    for (Count first = 0; first < std::ssize(profiles); first += bins) {
        const auto profile = profiles.subspan(first, bins);
        const Level level = off_pulse_level(profile, pulse);
        for (const FoldCell& cell : profile) values.push_back(level.in_noise_units(cell));
    }
    return values;
}

}  // namespace

RefinedFold refine_fold(FoldCube cube, const RefineRange& range, const std::vector<double>& curve_sweeps) {
    remove_means(cube);
    const double bin = 1 / static_cast<double>(cube.bins);
    RefinedFold fold;
    struct Round {
        double reach;
        double step;
    };
    // A wrong DM hides the right period and the other way round, so each is searched widely twice.
    const double coarse = std::max(2 * bin, 1.0 / 128);
    const double widest = std::max({range.most_drift, range.most_sweep, -range.least_sweep});
    for (const auto [reach, step] : {Round{widest, 2 * coarse}, {widest, coarse}, {2 * coarse, coarse / 2}}) {
        fold.drift = collapsed(cube, true, 0, fold.sweep)
                         .best_correction(fold.drift, reach, step, -range.most_drift, range.most_drift);
        fold.sweep = collapsed(cube, false, fold.drift, 0)
                         .best_correction(fold.sweep, reach, step, range.least_sweep, range.most_sweep);
    }
    const ProfileSet aligned = collapsed(cube, true, 0, fold.sweep);
    const double width = static_cast<double>(std::max<Count>(best_boxcar(aligned.summed(fold.drift)).width, 2)) * bin;
    fold.drift = polished(aligned, fold.drift, width, -range.most_drift, range.most_drift);
    fold.sweep =
        polished(collapsed(cube, false, fold.drift, 0), fold.sweep, width, range.least_sweep, range.most_sweep);

    const ProfileSet in_time = collapsed(cube, true, fold.drift, fold.sweep);
    const Profile profile = in_time.summed(0);
    const Boxcar pulse = best_boxcar(profile, reported_fineness);
    const double noise = off_pulse_level(profile, pulse).noise;
    fold.snr = pulse.score / noise;
    fold.width = static_cast<double>(pulse.width) * bin;
    fold.profile = in_noise_units(profile, cube.bins, pulse);
    fold.phase_time = in_noise_units(in_time.cells, cube.bins, pulse);
    const ProfileSet in_frequency = collapsed(cube, false, fold.drift, fold.sweep);
    fold.phase_frequency = in_noise_units(in_frequency.cells, cube.bins, pulse);
    for (const double sweep : curve_sweeps) {
        fold.curve.push_back(
            static_cast<float>(best_boxcar(in_frequency.summed(sweep - fold.sweep), reported_fineness).score / noise));
    }
    return fold;
}

}  // namespace skymill
