#pragma once

#include "report/sheets/sheet.h"

namespace skymill::report {

/// Whether the table keeps waterfalls and DM-time planes.
bool holds_cutouts(const Table& outline);

/// A sheet for each cut-out. `bursts` is the table that they were cut for, or empty if the result lacks it.
void add_cutouts(Contents& contents, const std::string& group, const Table& outline, const Table& bursts);

/// DM against time. The detections are those of the table `events`, or of `bursts` if that name is empty.
void add_burst_overview(Contents& contents, const Table& bursts, const std::string& events, Count event_count);

}  // namespace skymill::report
