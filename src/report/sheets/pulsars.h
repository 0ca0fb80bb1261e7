#pragma once

#include "report/sheets/sheet.h"

namespace skymill::report {

/// Whether the table keeps folded profiles.
bool holds_folds(const Table& outline);

/// A sheet for each fold, laid out as PRESTO's prepfold does.
void add_folds(Contents& contents, const std::string& group, const Table& outline);

/// DM against period, if there are candidates with a DM to compare.
void add_pulsar_overview(Contents& contents, const std::vector<Candidate>& pulsars);

}  // namespace skymill::report
