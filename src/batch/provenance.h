#pragma once

#include "batch/job.h"
#include "io/keep/replacing.h"

namespace skymill {

/// Says what the results of a batch are made from.
class Provenance {
public:
    /// The pipeline must outlive it.
    Provenance(const Pipeline& pipeline, bool force);

    /// For a recording of these files.
    Origin origin(std::vector<FileStatus> files) const;

    /// The root attributes that are known before the run.
    Attributes attributes(const Job& job, const RecordingInfo& recording, const DeviceInfo& device) const;

private:
    const Pipeline& pipeline_;
    bool force_;
    std::string settings_;
};

}  // namespace skymill
