#pragma once

#include "report/sheets/sheet.h"

namespace skymill::report {

/// Lines, maps or numbers, as their axes allow, of the arrays of one group. Those of one shape share a figure. Beams,
/// polarisations and any axes beyond two become choices.
void add_arrays(Contents& contents, const ResultReader& reader, std::vector<Field> fields);

/// A panel that maps `field` over its axes `x` and `y`. Sets `shrunk` if a cell stands for several values.
plot::Panel map_panel(const ResultReader& reader, const Field& field, const Position& at, int x, int y,
                      const plot::Rect& frame, bool& shrunk);

/// The note for a figure with such a panel.
std::string shrinking_note(bool shrunk);

}  // namespace skymill::report
