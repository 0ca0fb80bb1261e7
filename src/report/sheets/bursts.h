#pragma once

#include "report/sheets/sheet.h"

namespace skymill::report {

/// A sheet for each cut-out. `bursts` is the table that their ids refer to, or empty if the result lacks it. Returns
/// false, and adds nothing, if `cutouts` lacks the arrays to draw.
bool add_cutouts(Contents& contents, const NamedTable& cutouts, const Table& bursts, const SearchLabel& search);

/// DM against time, of the events if the result has them, and otherwise of the bursts.
void add_burst_overview(Contents& contents, const Table& bursts, const NamedTable* events, const SearchLabel& search);

}  // namespace skymill::report
