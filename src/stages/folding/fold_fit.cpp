// Fits period, derivative and DM to a fold. The sub-integrations tell the first two, and the sub-bands the third. Each
// set is summed over the other axis, so an error there blurs it, and the two are lined up in turn.

#include "stages/folding/fold_fit.h"

#include <cmath>
#include <numeric>

#include "stages/pulsars/significance.h"

namespace skymill {
namespace {

/// A move to another maximum must gain this much S/N, so that noise does not lead a faint pulse away.
constexpr double least_search_gain = 0.5;
/// The pulses of a profile are told apart by differences of at least this share. A bright one has smaller differences
/// from the binning alone.
constexpr double least_difference = 0.1;

/// How unlike the heights of a profile are at `count` evenly spaced phases. Their errors come from the rows, since the
/// pulses of a bright source differ by far more than the noise.
struct Unevenness {
    Unevenness(const HarmonicRows& rows, const PulseMatch& pulse, Count count) {
        const auto places = static_cast<double>(count);
        std::vector<std::vector<RowResponse>> responses;
        std::vector<double> heights(count);
        std::vector<double> row_means(rows.size());
        for (Count i = 0; i < count; ++i) {
            responses.push_back(rows.responses({pulse.phase + static_cast<double>(i) / places, pulse.width}));
            for (Count row = 0; row < rows.size(); ++row) {
                heights[i] += responses[i][row].value;
                row_means[row] += responses[i][row].value / places;
            }
        }
        mean = std::reduce(heights.begin(), heights.end()) / places;
        double squares = 0;
        double scatter = 0;
        for (Count i = 0; i < count; ++i) {
            squares += std::pow(heights[i] - mean, 2);
            for (Count row = 0; row < rows.size(); ++row) {
                const RowResponse& own = responses[i][row];
                scatter += std::pow(own.value - row_means[row] - own.share * (heights[i] - mean), 2);
            }
        }
        const auto number = static_cast<double>(rows.size());
        const double variance = std::max(scatter * number / ((places - 1) * std::max(number - 1, 1.0)), 1.0);
        sigma = gaussian_sigma(log_gamma_tail((places - 1) / 2, squares / variance / 2));
        share = std::sqrt(squares / places) / std::abs(mean);
    }

    double mean = 0;
    /// The significance of their differences, and their standard deviation as a share of the mean.
    double sigma = 0;
    double share = 0;
};

}  // namespace

Spread::Spread(const std::vector<RowResponse>& responses) {
    // This is the participation ratio of the rows' amplitudes, with the power of the noise taken out.
    double total = 0;
    double power = 0;
    for (const RowResponse& row : responses) {
        if (row.share <= 0) continue;
        total += row.value;
        power += row.value * row.value / row.share - 1;
        ++rows;
    }
    share = total * total >= power ? 1 : std::max(total * total / power, 1 / static_cast<double>(rows));
    const Count length = ceil_div(std::ssize(responses), 8);
    RowResponse best{-HUGE_VAL};
    for (Count first = 0; first + length <= std::ssize(responses); ++first) {
        RowResponse part;
        for (const RowResponse& row : std::span(responses).subspan(first, length)) {
            part.value += row.value;
            part.share += row.share;
        }
        if (part.value > best.value) best = part;
    }
    snr_elsewhere = best.share < 0.99 ? (total - best.value) / std::sqrt(1 - best.share) : 0;

    std::vector<RowResponse> rest = responses;
    std::ranges::sort(rest, {}, &RowResponse::value);
    const RowResponse strongest = rest.back();
    rest.resize(rest.size() - std::min<std::size_t>(3, rest.size() / 2));
    RowResponse sum;
    for (const RowResponse& row : rest) {
        sum.value += row.value;
        sum.share += row.share;
    }
    // The rows that are left are the unluckier ones, by about one sigma of the whole.
    steady_snr = sum.share > 0 ? (sum.value + 1.2) / sum.share : 0;
    // A row that stands far above them may be a single burst. The period then rests on the others, which count only
    // for the S/N that they have themselves.
    constexpr double least_outlier = 3.5;
    if (strongest.value - strongest.share * steady_snr > least_outlier * std::sqrt(strongest.share))
        steady_snr *= std::sqrt(sum.share);
}

FoldFit::FoldFit(const FoldCube& cube, const FitRange& range, Corrections start)
    : time_bounds_{{-range.most_drift, -range.most_drift, -range.most_twist},
                   {range.most_drift, range.most_drift, range.most_twist}},
      band_bounds_{{range.least_sweep, 0}, {range.most_sweep, 0}},
      time_(Alignment::in_time(cube, start.sweep, time_bounds_, {start.drift, start.bulge, start.twist})),
      band_(Alignment::in_frequency(cube, start, band_bounds_)),
      summed_with_(start) {
    polish(cube);
}

void FoldFit::realign_time(const FoldCube& cube) {
    // A change of under a bin would hardly change the sums.
    if (std::abs(corrections().sweep - summed_with_.sweep) * static_cast<double>(cube.bins) < 0.5) return;
    summed_with_.sweep = corrections().sweep;
    time_ = Alignment::in_time(cube, summed_with_.sweep, time_bounds_, time_.values());
}

void FoldFit::realign_band(const FoldCube& cube) {
    const Corrections now = corrections();
    const double change = std::abs(now.drift - summed_with_.drift) + std::abs(now.bulge - summed_with_.bulge) +
                          std::abs(now.twist - summed_with_.twist);
    if (change * static_cast<double>(cube.bins) < 0.5) return;
    summed_with_ = {now.drift, now.bulge, summed_with_.sweep, now.twist};
    band_ = Alignment::in_frequency(cube, now, band_bounds_);
}

void FoldFit::polish(const FoldCube& cube) {
    realign_time(cube);
    time_pulse_ = time_.polish();
    realign_band(cube);
    band_pulse_ = band_.polish();
    match_both();
}

void FoldFit::match_both() {
    whole_ = band_.rows();
    if (time_.rows().size() > 1) whole_.add_noise_of(time_.rows());
    pulse_ = whole_.best_match();
}

void FoldFit::search(const FoldCube& cube) {
    // Wide pulses reach far in few steps, and each narrower one starts from what the last has found.
    for (int round = 0; round < 2; ++round) {
        const Corrections before = corrections();
        for (int halvings = 2;; ++halvings) {
            const double width = std::ldexp(1, -halvings);
            if (width <= std::max(time_.rows().least_width(), pulse_.width / 2)) break;
            time_.search(width, least_search_gain);
            realign_band(cube);
            band_.search(width, least_search_gain);
            realign_time(cube);
            match_both();
        }
        const bool moved = corrections() != before;
        polish(cube);
        if (!moved) return;
    }
    polish(cube);
}

void FoldFit::keep_sweep(const FoldCube& cube) {
    band_bounds_ = {};
    const Corrections now = corrections();
    band_ = Alignment::in_frequency(cube, {now.drift, now.bulge, 0, now.twist}, band_bounds_);
    polish(cube);
}

Corrections FoldFit::errors() const {
    const auto [drift, bulge, twist] = time_.errors(time_pulse_);
    return {drift, bulge, band_.errors(band_pulse_)[0], twist};
}

double FoldFit::evidence() const {
    return pulse_.snr * std::min(spread_in_time().steady_snr / time_pulse_.snr, 1.0);
}

RowResponse FoldFit::share_without(const std::function<bool(Count)>& is_shared) const {
    RowResponse left = whole_.response_without(pulse_, is_shared);
    left.value /= pulse_.snr;
    return left;
}

double FoldFit::share_at_sweep(double sweep) const {
    const std::vector<float> snrs =
        band_.snr_at(band_pulse_.width, std::array<Alignment::Values, 2>{{{}, {sweep - corrections().sweep, 0}}});
    return snrs[1] / snrs[0];
}

bool FoldFit::repeats(Count factor) const {
    if (pulse_.width * static_cast<double>(factor) > 1.1) return false;
    constexpr double least_sigma = 3.5;
    const Unevenness heights(time_.rows(), time_pulse_, factor);
    const auto [sigma, share] = whole_.power_between(pulse_, factor);
    return heights.mean > 0.7 * time_pulse_.snr &&
           (heights.sigma < least_sigma || heights.share < least_difference / 2) &&
           (sigma < 2 * least_sigma || share < least_difference / 2);
}

bool FoldFit::alternates(Count factor) const {
    constexpr double least_sigma = 5;
    const Unevenness heights(time_.rows(), time_pulse_, factor);
    return heights.sigma > least_sigma && heights.share > least_difference;
}

}  // namespace skymill
