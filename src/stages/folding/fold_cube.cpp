#include "stages/folding/fold_cube.h"

#include <bit>
#include <cmath>
#include <cstdint>

namespace skymill {
namespace {

/// Adds the profile `from`, rotated to earlier phase by the whole number of bins nearest to `turns`.
void add_rotated(std::span<FoldCell> to, const FoldCell* from, double turns) {
    const Count bins = std::ssize(to);
    const Count shift = (std::llround(turns * static_cast<double>(bins)) % bins + bins) % bins;
    const auto add = [](FoldCell* into, const FoldCell* source, Count count) {
        for (Count i = 0; i < count; ++i) into[i] += source[i];
    };
    add(to.data(), from + shift, bins - shift);
    add(to.data() + bins - shift, from, shift);
}

ProfileSet collapsed(const FoldCube& cube, bool keep_time, Corrections corrections) {
    ProfileSet profiles{cube.bins, keep_time ? cube.subints : cube.subbands};
    profiles.cells.resize(profiles.size() * cube.bins);
    const FoldCell* cells = cube.cells.data();
    for (Count subint = 0; subint < std::ssize(cube.subints); ++subint) {
        for (Count subband = 0; subband < std::ssize(cube.subbands); ++subband, cells += cube.bins) {
            add_rotated(std::span(profiles.cells).subspan((keep_time ? subint : subband) * cube.bins, cube.bins), cells,
                        corrections.delay_at(cube.subints[subint]) + corrections.sweep * cube.subbands[subband]);
        }
    }
    return profiles;
}

}  // namespace

std::vector<FoldCell> ProfileSet::summed(double turns) const {
    std::vector<FoldCell> profile(bins);
    for (Count i = 0; i < size(); ++i) add_rotated(profile, &cells[i * bins], turns * positions[i]);
    return profile;
}

ProfileSet ProfileSet::rebinned(Count new_bins) const {
    ProfileSet made{new_bins, positions, std::vector<FoldCell>(size() * new_bins)};
    // In units in which a turn is `bins * new_bins` long, each piece lies in one old bin and in one new one.
    for (Count at = 0; at < bins * new_bins;) {
        const Count end = std::min(round_up(at + 1, bins), round_up(at + 1, new_bins));
        const float share = static_cast<float>(end - at) / static_cast<float>(new_bins);
        for (Count i = 0; i < size(); ++i) {
            const FoldCell cell = cells[i * bins + at / new_bins];
            made.cells[i * new_bins + at / bins] += {cell.sum * share, cell.count * share};
        }
        at = end;
    }
    return made;
}

ProfileSet FoldCube::in_time(Corrections corrections) const {
    return collapsed(*this, true, corrections);
}

ProfileSet FoldCube::in_frequency(Corrections corrections) const {
    return collapsed(*this, false, corrections);
}

void FoldCube::remove_means() {
    // A mean over a part of a turn would take the pulse out too.
    constexpr double least_turns = 4;
    const Count rows = std::ssize(subints);
    const Count columns = std::ssize(subbands);
    const auto spans = static_cast<Count>(std::clamp(turns / least_turns, 1.0, static_cast<double>(rows)));
    const auto for_each_profile = [&](const auto& visit) {
        for (Count i = 0; i < rows * columns; ++i) {
            visit(std::span(cells).subspan(i * bins, bins), i / columns * spans / rows * columns + i % columns);
        }
    };
    std::vector<double> sums(spans * columns);
    std::vector<double> counts(spans * columns);
    for_each_profile([&](std::span<FoldCell> profile, Count span) {
        double sum = 0;
        double count = 0;
        for (const FoldCell cell : profile) {
            sum += cell.sum;
            count += cell.count;
        }
        sums[span] += sum;
        counts[span] += count;
    });
    for_each_profile([&](std::span<FoldCell> profile, Count span) {
        const double mean = counts[span] > 0 ? sums[span] / counts[span] : 0;
        for (FoldCell& cell : profile) cell.sum = static_cast<float>(cell.sum - mean * cell.count);
    });
}

FoldCube FoldCube::at_fraction(Count factor) const {
    const auto times = static_cast<double>(factor);
    const auto new_bins =
        static_cast<Count>(std::bit_floor(static_cast<std::uint64_t>(std::max<Count>(bins / factor, 4))));
    FoldCube made{new_bins, turns * times, samples_per_turn / times, subints, subbands};
    const Count profiles = std::ssize(cells) / bins;
    made.cells.resize(profiles * new_bins);
    std::vector<Count> places(bins);
    for (Count bin = 0; bin < bins; ++bin) places[bin] = (2 * bin + 1) * factor * new_bins / (2 * bins) % new_bins;
    for (Count i = 0; i < profiles; ++i) {
        for (Count bin = 0; bin < bins; ++bin) made.cells[i * new_bins + places[bin]] += cells[i * bins + bin];
    }
    return made;
}

}  // namespace skymill
