#pragma once

#include "report/sheets/sheet.h"

namespace skymill::report {

/// Bits over time and channel, with an attribute `bit_REASON` for each.
bool is_mask(const Field& field);

/// `summary` is the table of impulses and shares that goes with the mask, or empty.
void add_mask(Contents& contents, const Field& mask, const Table& summary);

}  // namespace skymill::report
