#pragma once

#include "report/sheets/sheet.h"

namespace skymill::report {

/// Whether the field holds bits over time and channel, with an attribute `bit_REASON` for each.
bool is_mask(const Field& field);

/// `summary` is the table of impulses and shares that goes with the mask, or empty.
void add_mask(Contents& contents, const Field& mask, const Table& summary);

/// The share of each channel, for a summary that comes without its mask.
void add_flag_shares(Contents& contents, const std::string& group, const Table& summary);

}  // namespace skymill::report
