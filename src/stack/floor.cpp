// Whitens a stack's spectrum a second time. Its level and scatter are measured in each block of bins, every power is
// turned into a Gaussian sigma against them (Wilson & Hilferty 1931, PNAS 17, 684), and then into the power that has
// the same sigma in ideal noise. The search can then use one threshold for the whole spectrum.

#include "stack/floor.h"

#include <cmath>

#include "stack/scatter.h"

namespace skymill {
namespace {

/// The median of n Gaussian values has pi / 2 times the variance of their mean. So a level that is measured from n bins
/// is itself uncertain, by this over n times the variance of one bin.
constexpr double median_variance = 1.57;
/// A variance that is estimated from the quartiles of n Gaussian values is uncertain too: its logarithm has a variance
/// of this over n.
constexpr double log_variance = 5.4;

double centre_of(Range block) {
    return static_cast<double>(block.first + block.end() - 1) / 2;
}

/// Measures each block, in every `planes`th entry from `plane` on. With interbinning, the entries on Fourier bins and
/// those between them are two such planes, and they are measured apart because they were whitened apart.
std::vector<Scatter> measure_plane(std::span<const float> spectrum, const std::vector<Range>& blocks, Count plane,
                                   Count planes) {
    std::vector<Scatter> measured;
    for (const Range block : blocks) {
        std::vector<float> powers;
        for (Count entry = block.first + plane; entry < block.end(); entry += planes) powers.push_back(spectrum[entry]);
        measured.emplace_back(powers);
    }
    return measured;
}

/// Interpolates the level between the centres of `block` and of its nearer neighbour.
double level_at(const std::vector<Scatter>& measured, const std::vector<Range>& blocks, Count block, Count entry) {
    const double distance = static_cast<double>(entry) - centre_of(blocks[block]);
    const Count other = distance < 0 ? block - 1 : block + 1;
    if (other < 0 || other == std::ssize(blocks) || std::isnan(measured[other].level)) return measured[block].level;
    return std::lerp(measured[block].level, measured[other].level,
                     distance / (centre_of(blocks[other]) - centre_of(blocks[block])));
}

/// The variance that was measured in a block is noisy, so it replaces the one expected from the days only if it is
/// higher by 1.4 times its own error. The uncertainty of the block's level is added in either case.
PowerNoise noise_in_block(double measured, double expected, double bins) {
    const bool rougher = measured > expected * std::exp(std::sqrt(2 * log_variance / bins));
    return {(rougher ? measured : expected) * (1 + median_variance / bins)};
}

}  // namespace

void flatten(std::span<float> spectrum, const Stack& stack, Count beam) {
    const std::vector<Range>& blocks = stack.setup.blocks;
    const Count planes = stack.setup.entries_per_bin;
    const PowerNoise ideal{stack.totals(beam).variance};
    // The first block is left out: whitening had no lower block to interpolate from, so its level is unreliable.
    std::fill_n(spectrum.begin(), blocks[0].end(), NAN);
    for (Count plane = 0; plane < planes; ++plane) {
        const std::vector<Scatter> measured = measure_plane(spectrum, blocks, plane, planes);
        for (Count block = 0; block < std::ssize(blocks); ++block) {
            const double expected = std::max(ideal.variance, stack.variances[beam * blocks.size() + block]);
            const PowerNoise own = noise_in_block(measured[block].variance, expected,
                                                  static_cast<double>(ceil_div(blocks[block].count, planes)));
            for (Count entry = blocks[block].first + plane; entry < blocks[block].end(); entry += planes) {
                const double sigma = own.sigma_of(spectrum[entry] / level_at(measured, blocks, block, entry));
                spectrum[entry] = static_cast<float>(ideal.power_at(sigma));
            }
        }
    }
    std::ranges::replace_if(
        spectrum, [](float power) { return std::isnan(power); }, 1);
}

}  // namespace skymill
