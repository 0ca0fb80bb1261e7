#pragma once

#include <stop_token>

#include "batch/job.h"
#include "batch/options.h"

namespace skymill {

/// How far a batch has come.
struct Progress {
    /// Of the bytes that there are to do, from 0 to 1; unknown where there is a pipe.
    std::optional<double> share;
    Count bytes_read = 0;
    /// Of the jobs that were not finished at the start.
    Count jobs_ended = 0;
    Count jobs = 0;
    double seconds = 0;
};

/// How a batch ended.
struct Tally {
    Count done = 0;
    Count skipped = 0;
    Count failed = 0;
    /// The failures for which the pipeline is to blame.
    Count pipeline_faults = 0;
    /// Interrupted or never begun, because of a stop.
    Count left = 0;
};

/// Hears of a batch as it runs. Calls come from any thread, but one at a time.
class BatchObserver {
public:
    virtual ~BatchObserver() = default;

    /// Not called if there is nothing to do.
    virtual void on_devices(const std::vector<DeviceInfo>& /*devices*/) {}
    /// About ten times a second, even while a device is busy.
    virtual void on_progress(const Progress& /*progress*/) {}
    /// Rows of the table `group` as they are found in a pipe, once they are in its capture.
    virtual void on_rows(const Job& /*job*/, const std::string& /*group*/, const Table& /*rows*/) {}
    /// Once for each job that was skipped or begun.
    virtual void on_outcome(const Outcome& /*outcome*/) {}
    /// A fault that fails no recording.
    virtual void on_warning(const std::string& /*text*/) {}
};

/// A pipeline run over many recordings, on one device or several:
///
///     Batch batch(load_pipeline("survey"), {.inputs = {"archive"}, .output_folder = "results"});
///     const Tally tally = batch.run();
class Batch {
public:
    /// Lists the work and writes nothing. Throws UsageError.
    Batch(Pipeline pipeline, BatchOptions options);
    ~Batch();

    const Listing& listing() const;

    /// Once. A recording's failure is its outcome. Throws NoDeviceError, or Error if the output folder cannot be
    /// written. The devices stay open as long as the batch lives, so a program that is about to end need not wait for
    /// their drivers. A request through `stop` ends it early and cleanly: a file's unfinished result is removed, and a
    /// pipe's is closed.
    Tally run(BatchObserver& observer, std::stop_token stop = {});
    Tally run(std::stop_token stop = {});

private:
    class State;
    std::unique_ptr<State> state_;
};

}  // namespace skymill
