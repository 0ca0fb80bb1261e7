#include "compute/timeline.h"

#include <chrono>
#include <optional>
#include <thread>
#include <utility>

namespace skymill {
namespace {

Count device_nanoseconds(const Event& event, cl_profiling_info moment) {
    cl_ulong time = 0;
    check_cl(clGetEventProfilingInfo(event.get(), moment, sizeof time, &time, nullptr), "read an event's time");
    return static_cast<Count>(time);
}

}  // namespace

double now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void Timeline::add_host(Lane lane, std::string name, double start, Count bytes) {
    const std::size_t thread = std::hash<std::thread::id>()(std::this_thread::get_id());
    add_device({lane, "", std::move(name), start, now(), bytes, thread}, nullptr, nullptr);
}

void Timeline::add_device(Span span, Event first, Event last) {
    const std::lock_guard lock(mutex_);
    pending_.push_back({std::move(span), std::move(first), std::move(last)});
}

std::vector<Timeline::Span> Timeline::take() {
    std::unique_lock lock(mutex_);
    std::vector<Pending> taken = std::exchange(pending_, {});
    lock.unlock();

    std::vector<Span> spans;
    std::optional<std::pair<Count, double>> same_moment;  // On the device's clock and on the host's.
    for (Pending& each : taken) {
        if (each.first) {
            wait_for(each.last);
            if (!same_moment)
                same_moment = {device_nanoseconds(each.first, CL_PROFILING_COMMAND_QUEUED), each.span.start};
            const auto on_host = [&](const Event& event, cl_profiling_info moment) {
                return same_moment->second +
                       1e-9 * static_cast<double>(device_nanoseconds(event, moment) - same_moment->first);
            };
            each.span.start = on_host(each.first, CL_PROFILING_COMMAND_START);
            each.span.end = on_host(each.last, CL_PROFILING_COMMAND_END);
        }
        spans.push_back(std::move(each.span));
    }
    return spans;
}

}  // namespace skymill
