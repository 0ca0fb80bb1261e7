#pragma once

#include "report/sheets/sheet.h"

namespace skymill::report {

/// A sheet for each fold, laid out as PRESTO's prepfold does. Returns false, and adds nothing, if `folds` lacks the
/// arrays to draw.
bool add_folds(Contents& contents, const NamedTable& folds, const SearchLabel& search);

/// DM against period, if there are candidates with a DM to compare.
void add_pulsar_overview(Contents& contents, const std::vector<Candidate>& pulsars);

}  // namespace skymill::report
