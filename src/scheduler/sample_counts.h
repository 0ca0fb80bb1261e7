#pragma once

#include "planner/demand.h"
#include "scheduler/recording_run.h"

namespace skymill {

/// Fills in the samples read, used and left over, where the streams have `totals` rows, and warns of each output that
/// a pipe was too short for.
void count_samples(const Plan& plan, const PerGraph<Count>& totals, RunReport& report);

}  // namespace skymill
