#pragma once

#include "report/sheets/sheet.h"

/// Figures of arrays over time and channel.
namespace skymill::report {

/// The values as they are, and with each channel's level and gain taken out.
void add_waterfall(Contents& contents, const Field& field);

/// The level and spread of each channel, if `metrics` has a mean or a median over time and channel.
void add_bandpass(Contents& contents, const std::vector<Field>& metrics);

/// Gives each row of `grid` a median of 0 and a noise of 1.
void flatten_rows(plot::Grid& grid);

}  // namespace skymill::report
