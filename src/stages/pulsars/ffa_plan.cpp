// The plan of a fast folding search (Staelin 1969, Proc. IEEE 57, 724; Morello et al. 2020, MNRAS 497, 4654). A series
// is cut into rows of b samples, and one transform gives the profiles for all periods from b to b + 1 samples. The work
// grows with the square of b, so longer periods are searched in sums of ever more samples, which keeps b near its
// least. Those sums are of whole samples, so their noise stays white.

#include "stages/pulsars/ffa_plan.h"

#include <cmath>

namespace skymill {
namespace {

/// A wider pulse is nearly a sine, which a boxcar of this share of a turn matches well enough.
constexpr double widest_duty = 0.4;
/// A section spans at least this ratio of periods, so that its launches are not too small.
constexpr double least_section_ratio = 1.08;

FfaJob make_job(Count samples, Count factor, Count bins) {
    const double turns = static_cast<double>(samples) / static_cast<double>(factor * bins);
    FfaJob job{.bins = static_cast<int>(bins),
               .rows = static_cast<int>(turns),
               .whole_turns = static_cast<int>(turns),
               .part_turn = static_cast<float>(turns - std::floor(turns))};
    for (Count reach = 1; reach < job.rows; reach *= ffa_radix) ++job.passes;
    // The radices are about equal, so their product exceeds the rows by little.
    Count left = job.rows;
    for (int pass = 0; pass < job.passes; ++pass) {
        const double root = std::pow(static_cast<double>(left), 1.0 / (job.passes - pass));
        job.radices.at(pass) = std::max(static_cast<int>(std::ceil(root - 1e-9)), 2);
        left = ceil_div(left, job.radices.at(pass));
    }
    for (const int width : ffa_widths) {
        const double duty = width / static_cast<double>(bins);
        if (duty > widest_duty) break;
        const double variance = static_cast<double>(factor * job.rows) * width * (1 - duty);
        job.gains.at(job.widths++) = static_cast<float>(1 / std::sqrt(variance));
    }
    return job;
}

}  // namespace

Count FfaJob::block_rows(Count passes_done) const {
    Count product = 1;
    for (Count pass = 0; pass < passes_done; ++pass) product *= radices.at(pass);
    return product;
}

FfaPlan::FfaPlan(Count series_samples, double shortest_period, double longest_period, Count least_bins)
    : samples(series_samples) {
    const double most_rows = std::pow(ffa_radix, most_ffa_passes);
    double period = std::max({shortest_period, double{least_ffa_bins}, static_cast<double>(samples) / most_rows + 1});
    Count factor = std::max<Count>(static_cast<Count>(period) / least_bins, 1);
    while (period < longest_period) {
        const Count next = std::max(factor + 1, static_cast<Count>(static_cast<double>(factor) * least_section_ratio));
        const double end = std::min(static_cast<double>(next * least_bins), longest_period);
        const Count first = std::ssize(jobs);
        for (Count bins = static_cast<Count>(period) / factor; static_cast<double>(bins * factor) < end; ++bins) {
            jobs.push_back(make_job(samples, factor, bins));
        }
        sections.push_back({factor, between(first, std::ssize(jobs))});
        period = end;
        factor = next;
    }
}

double FfaPlan::trials(const FfaSection& section) const {
    // A boxcar of w bins has about (2 / w)^2 independent places for each bin and trial period, and at most one.
    constexpr double over_all_widths = 3;
    double total = 0;
    for (Count i = section.jobs.first; i < section.jobs.end(); ++i) {
        total += over_all_widths * jobs[i].rows * jobs[i].bins;
    }
    return total;
}

}  // namespace skymill
