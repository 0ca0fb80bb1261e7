#pragma once

#include <vector>

#include "stages/folding/candidate_refinement.h"

namespace skymill {

/// The two tables of `fold`.
struct FoldTables {
    /// Every row that came in, the folded ones refined.
    Table candidates;
    /// The folded rows, with their profiles and the other arrays.
    Table folds;
};

/// `list` is the table that came in, and `folded` has its first rows. Rows that no search ranked are put in order of
/// their folded S/N.
FoldTables fold_tables(Table list, std::vector<FoldedCandidate> folded, const FoldLayout& layout);

}  // namespace skymill
