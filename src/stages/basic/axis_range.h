#pragma once

#include "core/axis.h"
#include "stages/setting.h"

namespace skymill {

/// The indices of `axis` that `range`, a map `{from, to}`, names. Bare numbers are indices and numbers with a unit are
/// coordinates; `to` is not included, and either may be left out. Where the axis is not in order, they need not be
/// consecutive, so there may be several runs. Throws Error if there are none.
std::vector<Range> indices_in(const Axis& axis, const Setting& range);

/// Throws PipelineError for what is wrong with `range` whatever the axis.
void check_axis_range(const Setting& range);

}  // namespace skymill
