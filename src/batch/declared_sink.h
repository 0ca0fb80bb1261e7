#pragma once

#include "io/output_sink.h"
#include "planner/plan.h"

namespace skymill {

/// `sink` with every stream of `plan` already added, so that a run that adds them gets them at once. Making datasets
/// takes as long as all the kernels of a small recording, and waits for HDF5's one lock; the device must not.
std::unique_ptr<OutputSink> with_streams_declared(std::unique_ptr<OutputSink> sink, const Plan& plan);

}  // namespace skymill
