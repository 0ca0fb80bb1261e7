#pragma once

#include "io/output_sink.h"
#include "planner/plan.h"
#include "scheduler/downloader.h"
#include "scheduler/recording_run.h"

namespace skymill {

/// Sends the streams of the result, and the rows that are announced, to their sinks. It times how long after their
/// samples the streams arrive.
class ProductWriter {
public:
    ProductWriter(const Plan& plan, OutputSink& sink, RowsListener on_rows);

    /// `arrival` is when the last sample that `view` needed had been read. This object must outlive `downloader`.
    void write(Downloader& downloader, int product, const View& view, const Tile& tile, double arrival);
    /// Does what `Work::announce` promises. Throws Error if `rows` has other columns than the table is to have.
    void announce(Downloader& downloader, TableId id, Table rows);
    /// Call it only once the downloader has drained.
    std::optional<RunReport::Latency> latency() const;

private:
    void note_latency(double seconds);

    const Plan& plan_;
    OutputSink& sink_;
    RowsListener on_rows_;
    std::map<int, StreamSink*> sinks_;
    /// A histogram of the latencies, in bins 1 % wide, so that an endless stream takes no more memory.
    std::map<long, Count> latencies_;
    double worst_latency_ = 0;
};

}  // namespace skymill
