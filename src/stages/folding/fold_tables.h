#pragma once

#include <array>
#include <optional>

#include "stages/folding/verdicts.h"

namespace skymill {

/// The tables of `fold`: the sources that are believed, the folds of all, the interference, and the weak sources.
using FoldTables = std::array<Table, 4>;

/// `list` has the attributes of the table that came in, and `unfolded` its rows that were not folded. Without `rules`
/// nothing is judged, and all rows stay in the first table in their order.
FoldTables fold_tables(Table list, std::vector<FoldedCandidate> folded, const std::vector<PeriodicCandidate>& unfolded,
                       const FoldLayout& layout, const std::optional<VerdictRules>& rules);

}  // namespace skymill
