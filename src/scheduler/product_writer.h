#pragma once

#include "io/output_sink.h"
#include "planner/plan.h"
#include "scheduler/downloader.h"
#include "scheduler/recording_run.h"

namespace skymill {

/// Sends the streams of the result to their sinks, and times how long after their samples they arrive.
class ProductWriter {
public:
    ProductWriter(const Plan& plan, OutputSink& sink);

    /// `arrival` is when the last sample that `view` needed had been read. This object must outlive `downloader`.
    void write(Downloader& downloader, int product, const View& view, const Tile& tile, double arrival);
    /// Call it only once the downloader has drained.
    std::optional<RunReport::Latency> latency() const;

private:
    void note_latency(double seconds);

    std::map<int, StreamSink*> sinks_;
    /// A histogram of the latencies, in bins 1 % wide, so that an endless stream takes no more memory.
    std::map<long, Count> latencies_;
    double worst_latency_ = 0;
};

}  // namespace skymill
