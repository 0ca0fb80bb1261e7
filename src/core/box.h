#pragma once

#include <functional>
#include <vector>

#include "core/count.h"

namespace skymill {

/// A rectangular part of an array: one range for each axis, slowest first.
using Box = std::vector<Range>;

Count box_size(const Box& box);

/// The overlap of each axis.
Box shared_box(Box box, const Box& other);

/// What is left of `boxes` without `hole`, as boxes that do not overlap.
std::vector<Box> boxes_without(const std::vector<Box>& boxes, const Box& hole);

/// Calls `visit(offset, count)` for each longest contiguous run of `box` within a row-major array of `shape`, in order.
/// Both are in elements; the runs, end to end, are the box as a dense array.
void for_each_run(const std::vector<Count>& shape, const Box& box, const std::function<void(Count, Count)>& visit);

/// `box` cut into boxes of at most `most` elements, in row-major order; each is one run of the box as a dense array.
std::vector<Box> split_box(const Box& box, Count most);

}  // namespace skymill
