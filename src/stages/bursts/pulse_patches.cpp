// Scintillation breaks a pulse's spectrum into patches. The brightest alone may give the highest S/N, and yet be too
// narrow to show a sweep. The others then tell the DM, so they are found too, and are weighted by their brightness.

#include "stages/bursts/pulse_patches.h"

#include <cmath>
#include <numeric>

namespace skymill {
namespace {

/// Noise puts a patch of this S/N somewhere in the band of about one pulse in a million.
constexpr double least_patch_snr = 6;
/// Beyond about this S/N, what a patch says of the DM is limited by its shape and by the pixels, and not by the noise.
constexpr double most_telling_snr = 50;

}  // namespace

Patch brightest_patch(const std::vector<PixelSum>& spectrum, Range within, double level) {
    Range best;
    double highest = 0;
    for (Count first = within.first; first < within.end(); ++first) {
        PixelSum part;
        for (Count last = first; last < within.end() && spectrum[first].weight > 0; ++last) {
            part += spectrum[last];
            const double sum = part.sum - level * part.weight;
            const double square = sum * std::abs(sum) / part.weight;
            if (square <= highest) continue;
            highest = square;
            best = between(first, last + 1);
        }
    }
    return {best, std::sqrt(highest)};
}

double snr_of(std::span<const Patch> patches) {
    double snr = 0;
    for (const Patch& patch : patches) snr = std::hypot(snr, patch.snr);
    return snr;
}

PixelSum without_brightest(std::vector<PixelSum> lit, Count sub_bands, double level) {
    std::ranges::sort(lit, std::greater(), [&](const PixelSum& tally) { return tally.snr(level); });
    const Count left_out = std::min<Count>(std::max<Count>((sub_bands + 20) / 40, 1), std::ssize(lit));
    return std::accumulate(lit.begin() + left_out, lit.end(), PixelSum{});
}

std::vector<Patch> other_patches(const std::vector<PixelSum>& spectrum, Range brightest, const Background& background) {
    std::vector<Patch> patches;
    std::vector<PixelSum> lit;
    std::vector<Range> gaps{between(0, brightest.first), between(brightest.end(), std::ssize(spectrum))};
    while (!gaps.empty()) {
        const Range gap = gaps.back();
        gaps.pop_back();
        const Patch patch = brightest_patch(spectrum, gap, background.level);
        if (!(patch.snr >= least_patch_snr * background.noise)) continue;
        patches.push_back(patch);
        lit.insert(lit.end(), spectrum.begin() + patch.band.first, spectrum.begin() + patch.band.end());
        gaps.insert(gaps.end(), {between(gap.first, patch.band.first), between(patch.band.end(), gap.end())});
    }
    if (background.snr(without_brightest(lit, std::ssize(spectrum), background.level)) < least_patch_snr) return {};
    return patches;
}

std::vector<double> weigh_patches(Waterfall& waterfall, const std::vector<PixelSum>& spectrum,
                                  const std::vector<Patch>& patches, const Background& background) {
    const double most_snr = std::max(snr_of(std::span(patches).subspan(1)), most_telling_snr * background.noise);

    std::vector<double> squares(spectrum.size());
    std::vector<double> gains(spectrum.size());
    std::vector<double> heights(spectrum.size());
    for (const Patch& patch : patches) {
        const auto first = spectrum.begin() + patch.band.first;
        const double weight = std::accumulate(first, first + patch.band.count, PixelSum{}).weight;
        // A patch that would drown the others counts as if it had that much more noise.
        const double trust = std::pow(std::min(most_snr / patch.snr, 1.0), 2);
        for (Count i = patch.band.first; i < patch.band.end(); ++i) {
            heights[i] = patch.snr / std::sqrt(weight);
            gains[i] = trust * heights[i];
            squares[i] = gains[i] * heights[i] * spectrum[i].weight;
        }
    }
    for (Count i = 0; i < waterfall.sub_bands; ++i) {
        for (float& sum : waterfall.sums(i)) sum *= static_cast<float>(gains[i]);
        for (float& weight : waterfall.weights(i)) weight *= static_cast<float>(gains[i] * heights[i]);
    }
    return squares;
}

}  // namespace skymill
