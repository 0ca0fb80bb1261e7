#pragma once

#include <string>

#include "core/box.h"

namespace skymill {

/// `spans` are the rows that each piece of a recording holds, rising and apart. Calls `visit(piece, part)` for each
/// part of `box` that lies in one, and returns the parts that lie in none.
std::vector<Box> visit_spans(const std::vector<Range>& spans, const Box& box,
                             const std::function<void(std::size_t, const Box&)>& visit);

/// The most rows over which time stamps may spread `stored` ones.
double longest_span(Count stored);
/// Throws Error if time stamps spread `stored` rows over a `length` that is nearly all gaps, as one damaged stamp does.
void check_gaps(const std::string& name, double length, Count stored);

}  // namespace skymill
