#pragma once

#include "io/output_sink.h"
#include "planner/plan.h"

namespace skymill {

class Feed;

/// A stop signal ended the run of a file; nothing of it is to be kept. A pipe just ends there instead.
class Interrupted : public Error {
public:
    Interrupted() : Error("interrupted") {}
};

/// What a run did.
struct RunReport {
    /// Time samples: those read, and those that some output was made from.
    Count samples_read = 0;
    Count samples_used = 0;
    /// Values, of all beams and channels.
    Count samples_missing = 0;
    /// For each output group whose last window ends before its part of the recording does: the time samples after it.
    std::map<std::string, Count> left_over;
    /// The rows of each table that was written, by group.
    std::map<std::string, Count> table_rows;
    /// For a pipe: seconds from a block's last sample in to the last output that it completed being written.
    struct Latency {
        double median = 0;
        double worst = 0;
    };
    std::optional<Latency> latency;
    /// The reader's, the plan's and the run's own.
    std::vector<std::string> warnings;

    /// For the root of the result.
    Attributes attributes() const;
};

/// Both are called on the thread of `run`.
struct RunHooks {
    /// The share done, from 0 to 1 (always 0 for a pipe), and the bytes of the recording read so far.
    std::function<void(double share, Count bytes_read)> on_progress;
    /// Once, when all that the run will read has been asked for: the time to start on the next recording.
    std::function<void()> on_reading_done;
};

/// Runs one recording through its plan. The device, the reader and the plan must outlive it; a plan is run only once.
class RecordingRun {
public:
    RecordingRun(Device& device, Reader& reader, const Plan& plan);
    ~RecordingRun();

    /// Starts reading and uploading while the device is still busy with another run, if that takes no more than `spare`
    /// bytes of device memory. Call it on the device's thread.
    void read_ahead(Count spare);

    /// Gives every product to `sink`, which the caller then commits. Streams that do not fit the device go to a
    /// nameless file in `spill_folder`. Throws Error, DeviceError or Interrupted.
    RunReport run(OutputSink& sink, const std::string& spill_folder, const RunHooks& hooks = {});

private:
    Device& device_;
    Reader& reader_;
    const Plan& plan_;
    std::unique_ptr<Feed> first_feed_;
};

}  // namespace skymill
