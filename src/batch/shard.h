#pragma once

#include "batch/job.h"
#include "batch/options.h"

namespace skymill {

/// The value of an environment variable, or null.
using Environment = std::function<const char*(const char* name)>;

/// "I/N", or "auto" for the part that a Slurm job array, srun or mpirun gave this task. Throws UsageError.
Shard parse_shard(const std::string& text, const Environment& environment);

/// ".3-of-8", for the names of the files that each shard writes for itself; empty where there is one shard.
std::string shard_suffix(const Shard& shard);

/// Keeps the jobs of `shard`, in their order. The division depends only on the jobs' result names and sizes.
void keep_shard(std::vector<Job>& jobs, const Shard& shard);

}  // namespace skymill
