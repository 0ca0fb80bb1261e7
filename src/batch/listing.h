#pragma once

#include "batch/options.h"
#include "batch/provenance.h"

namespace skymill {

/// The work of a batch.
struct Listing {
    /// Those of this shard.
    std::vector<Job> jobs;
    Count in_other_shards = 0;
    /// Files that are no recordings.
    Count side_cars = 0;
    Count earlier_results = 0;
    Count other_files = 0;
};

/// Reads no samples and writes nothing. Throws UsageError if there is no recording, if two would share a result, or if
/// several would go to standard output.
Listing list_jobs(const Pipeline& pipeline, const BatchOptions& options, const Provenance& provenance);

/// Whether a finished result spares the job its run: not with `force`, nor where another program waits for an export.
bool may_skip(const Pipeline& pipeline, const BatchOptions& options);

}  // namespace skymill
