#include "stages/folding/fold_tables.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "astro/dispersion.h"

namespace skymill {
namespace {

/// The ids stay with the places, so that the best of a given period's beams is the first candidate.
void rank_by_fold(std::vector<FoldedCandidate>& folded) {
    std::vector<Count> ids(folded.size());
    std::ranges::transform(folded, ids.begin(), [](const FoldedCandidate& each) { return each.candidate.id; });
    std::ranges::stable_sort(folded, std::greater(),
                             [](const FoldedCandidate& each) { return std::fmax(each.candidate.fold_snr, 0); });
    for (std::size_t i = 0; i < ids.size(); ++i) folded[i].candidate.id = ids[i];
}

std::vector<Array> fold_arrays(const std::vector<FoldedCandidate>& folded, const FoldLayout& layout) {
    const Axis candidates{"candidate", std::ssize(folded)};
    const double bin = 1 / static_cast<double>(layout.bins);
    const Axis phase{"phase", layout.bins, "turns", bin / 2, bin};
    const Axis trials{"trial", dm_curve_length(layout)};
    std::vector<Array> arrays{{"profile", {candidates, phase}},
                              {"phase_time", {candidates, layout.subint_axis(), phase}},
                              {"phase_frequency", {candidates, layout.subband_axis(), phase}},
                              {"dm_curve", {candidates, trials}},
                              {"dm_trials", {candidates, trials}, {}, dm_unit}};
    for (const auto& [candidate, fold, dm_trials] : folded) {
        auto array = arrays.begin();
        for (const auto* values : {&fold.profile, &fold.phase_time, &fold.phase_frequency, &fold.curve, &dm_trials})
            std::ranges::copy(*values, std::back_inserter(array++->values));
    }
    return arrays;
}

}  // namespace

FoldTables fold_tables(Table list, std::vector<FoldedCandidate> folded, const FoldLayout& layout) {
    // A later fold keeps the order and the ids that the first one gave.
    if (list.type.revision == 0 && !folded.empty() && folded[0].candidate.method == search_method::given)
        rank_by_fold(folded);
    std::vector<PeriodicCandidate> rows = periodic_format().rows(list);
    std::ranges::transform(folded, rows.begin(), &FoldedCandidate::candidate);
    list.columns = periodic_format().columns(rows);
    list.attributes["period_time"] = layout.time.origin + layout.duration() / 2;

    rows.resize(folded.size());
    Table folds{periodic_format().columns(rows), fold_arrays(folded, layout), list.attributes, list.observation};
    folds.attributes["tsamp"] = layout.time.step;
    folds.attributes["samples"] = layout.time.length;
    folds.attributes["start"] = layout.time.origin;
    return {std::move(list), std::move(folds)};
}

}  // namespace skymill
