#pragma once

#include "io/result/result_file.h"
#include "planner/plan.h"

namespace skymill {

/// `sink` with every stream of `plan` already added, so that a run that adds them gets them at once. Making datasets
/// takes as long as all the kernels of a small recording, and waits for HDF5's one lock; the device must not.
std::unique_ptr<ResultSink> with_streams_declared(std::unique_ptr<ResultSink> sink, const Plan& plan);

}  // namespace skymill
