// The plan of a fast folding search (Staelin 1969, Proc. IEEE 57, 724; Morello et al. 2020, MNRAS 497, 4654). A series
// is cut into rows of b bins, and one transform gives the profiles for all periods from b - 1 to b + 1 bins. The work
// grows with the square of b, so the bins are coarse, and sums of ever more samples at longer periods. Those sums are
// of whole samples, so their noise stays white.
//
// Bins of two samples keep about 0.7 of the S/N of a pulse that is as wide, and half of one within a single sample. So
// the transform only proposes boxcars, at a threshold that is far lower than the search's, and ffa_refine.cl measures
// each in the samples themselves.

#include "stages/pulsars/ffa_plan.h"

#include <cmath>
#include <span>

namespace skymill {
namespace {

/// A section spans at least this ratio of periods, so that its launches are not too small.
constexpr double least_section_ratio = 1.08;
/// Samples are summed only where that leaves so many bins.
constexpr Count least_summed_bins = 32;
/// What a work-group has for its profiles, each of which is followed by less than three times the radix.
constexpr Count most_local_words = 8000;
constexpr double largest_boxcar = 32767;

/// The power of a Fourier bin is limited, so no boxcar's sum exceeds about 16 times the root of the samples. In a very
/// long series that would leave a bin less than one unit of noise; its widest boxcars may then wrap around.
double scale_for(Count samples, Count factor) {
    return std::max(largest_boxcar / (16 * std::sqrt(static_cast<double>(samples))),
                    1 / std::sqrt(static_cast<double>(factor)));
}

/// The radices are about equal, so their product exceeds the rows by little. A lag must be less than a turn.
void choose_radices(FfaJob& job) {
    const Count largest = std::min<Count>({ffa_radix, job.bins / 2, most_local_words / (job.bins + 3 * ffa_radix)});
    for (Count reach = 1; reach < job.rows; reach *= largest) ++job.passes;
    int block_rows = 1;
    for (int pass = 0; pass < job.passes; ++pass) {
        const auto left = static_cast<double>(ceil_div(job.rows, block_rows));
        job.radices.at(pass) =
            std::max(static_cast<int>(std::ceil(std::pow(left, 1.0 / (job.passes - pass)) - 1e-9)), 2);
        job.block_rows.at(pass) = block_rows;
        block_rows *= job.radices.at(pass);
    }
}

FfaJob make_job(Count samples, const FfaSection& section, Count bins) {
    const double turns = static_cast<double>(samples) / static_cast<double>(section.factor * bins);
    FfaJob job{.bins = static_cast<int>(bins),
               .rows = static_cast<int>(turns),
               .whole_turns = static_cast<int>(turns),
               .part_turn = static_cast<float>(turns - std::floor(turns))};
    choose_radices(job);
    for (const int width : ffa_widths) {
        const auto summed = static_cast<double>(section.factor * job.rows * width);
        const double variance = summed * (1 - summed / static_cast<double>(samples));
        // Each row adds the rounding of the boxcar's two edges.
        const double noise = std::sqrt(section.scale * section.scale * variance + job.rows / 6.0);
        // Boxcars too wide for 16 bits are left to the Fourier search, and to narrower ones.
        if (width > widest_ffa_duty * static_cast<double>(bins) || 8 * noise > largest_boxcar) break;
        job.noises.at(job.widths++) = static_cast<float>(noise);
    }
    return job;
}

}  // namespace

FfaCoarseness FfaCoarseness::affordable(double samples, double shortest_period, Count fine_bins) {
    // So many bins take a GPU about 0.4 s, which adds a sixth to the search of a Parkes pointing.
    constexpr double most_profile_bins = 6e10;
    for (const Count bins : {fine_bins, fine_bins / 2}) {
        // Single samples go up to a period of twice the bins, with a job for every second one. The longer periods
        // together cost as much as an eighth as many jobs as there are bins.
        const double jobs =
            std::max(static_cast<double>(bins) - shortest_period / 2, 0.0) + static_cast<double>(bins) / 8;
        if (jobs * samples <= most_profile_bins) return {1, bins};
    }
    return {2, fine_bins / 2};
}

FfaPlan::FfaPlan(Count series_samples, double shortest_period, double longest_period, Count least_fine_bins,
                 FfaCoarseness coarseness)
    : samples(series_samples), least_bins(least_fine_bins) {
    const Count least_coarse = std::max(coarseness.least_bins, least_summed_bins);
    const Count first_in_pairs = 2 * (coarseness.least_factor == 2 ? least_summed_bins : least_coarse);
    const auto first_period_of = [&](Count factor) { return factor == 2 ? first_in_pairs : factor * least_coarse; };
    double period = std::max(shortest_period, double{least_ffa_bins});
    Count factor =
        static_cast<Count>(period) < first_in_pairs ? 1 : std::max<Count>(static_cast<Count>(period) / least_coarse, 2);
    while (period < longest_period) {
        const Count next = std::max(factor + 1, static_cast<Count>(static_cast<double>(factor) * least_section_ratio));
        const double end = std::min(static_cast<double>(first_period_of(next)), longest_period);
        FfaSection section{factor, scale_for(samples, factor), {std::ssize(jobs), 0}};
        for (Count bins = static_cast<Count>(period) / factor; static_cast<double>((bins - 1) * factor) < end;
             bins += 2) {
            jobs.push_back(make_job(samples, section, bins));
            ++section.jobs.count;
        }
        sections.push_back(section);
        period = end;
        factor = next;
    }
}

double FfaPlan::trials(const FfaSection& section) const {
    // This many for each coarse bin of each profile give the count of peaks that white noise is seen to have.
    constexpr double for_each_bin = 30;
    double total = 0;
    for (const FfaJob& job : std::span(jobs).subspan(section.jobs.first, section.jobs.count))
        total += for_each_bin * job.rows * job.bins;
    return total;
}

}  // namespace skymill
