#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "compute/opencl.h"

namespace skymill {

/// Seconds on the host's steady clock.
double now();

/// What ran when, for `--profile` and `--trace`. Any thread may add to it.
class Timeline {
public:
    enum class Lane { read, upload, compute, download, write };

    struct Span {
        Lane lane = Lane::compute;
        std::string stage;
        std::string name;
        double start = 0;  ///< By `now()`.
        double end = 0;
        Count bytes = 0;
        std::size_t thread = 0;  ///< Tells apart the spans of the host's threads.
    };

    /// Work that the calling thread began at `start` and has just finished.
    void add_host(Lane lane, std::string name, double start, Count bytes);
    /// Commands on a profiling queue, from the start of `first` to the end of `last`. `span.start` is when `first` was
    /// enqueued, which ties the device's clock to the host's.
    void add_device(Span span, Event first, Event last);
    /// Everything added since the last call. Waits for the commands.
    std::vector<Span> take();

private:
    struct Pending {
        Span span;
        Event first;
        Event last;
    };

    std::mutex mutex_;
    std::vector<Pending> pending_;
};

}  // namespace skymill
