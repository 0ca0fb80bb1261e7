#pragma once

#include "batch/job.h"

namespace skymill {

/// Says in a result what it was made from, and tells whether an earlier result is still good.
class Provenance {
public:
    /// The pipeline must outlive it.
    explicit Provenance(const Pipeline& pipeline);

    /// What is under the name of a job's result.
    enum class Earlier { nothing, finished, other_input, other_settings, unreadable };
    Earlier earlier_result(const Job& job) const;

    /// The root attributes that are known before the run. Call it before any sample is read, so that a side-car that
    /// changes meanwhile has its recording done again.
    Attributes attributes(const Job& job, const RecordingInfo& recording, const DeviceInfo& device) const;

private:
    const Pipeline& pipeline_;
    /// The first line of a stamp. Each further line describes one input file.
    std::string settings_;
};

/// Whether `path`, which is no pipe, ends as the results of a batch do.
bool is_stamped_result(const std::string& path);

}  // namespace skymill
