#include "batch/trace.h"

#include <array>
#include <utility>

#include "batch/run_log.h"

namespace skymill {

Trace::Trace(const std::string& path) : file_(path, trace_kind) {
    remove_abandoned_beside(path);
}

void Trace::add(const Outcome& outcome) {
    if (outcome.device == nullptr) return;
    const int device = outcome.device->index;
    if (devices_.insert(device).second) add_name(device, 0, "process_name", outcome.device->name);

    for (const auto& [step, time] :
         {std::pair("open", outcome.opening), {"run", outcome.running}, {"close", outcome.closing}}) {
        if (time.seconds() > 0) add_event(device, free_row(device, step, time), step, outcome.job->name(), time, "");
    }
    constexpr std::array lanes{"read", "upload", "compute", "download", "write"};
    std::vector<const Timeline::Span*> spans;
    spans.reserve(outcome.spans.size());
    for (const Timeline::Span& span : outcome.spans) spans.push_back(&span);
    std::ranges::stable_sort(spans, {}, &Timeline::Span::start);
    for (const Timeline::Span* span : spans) {
        const std::string lane = lanes.at(static_cast<std::size_t>(span->lane));
        const Outcome::Interval time{span->start, span->end};
        add_event(device, span->thread == 0 ? lane : free_row(device, lane, time), lane, span->name, time,
                  fmt::format(R"("stage":{},"bytes":{})", json_text(span->stage), span->bytes));
    }
    write();
}

std::string Trace::free_row(int device, const std::string& lane, Outcome::Interval time) {
    std::vector<double>& ends = busy_until_[{device, lane}];
    const auto row = std::ranges::find_if(ends, [&](double end) { return end <= time.start; }) - ends.begin();
    ends.resize(std::max(std::ssize(ends), row + 1));
    ends[row] = time.end;
    return row == 0 ? lane : fmt::format("{} {}", lane, row + 1);
}

void Trace::add_event(int device, const std::string& row, const std::string& category, const std::string& name,
                      Outcome::Interval time, const std::string& arguments) {
    const auto [entry, is_new] = rows_.try_emplace({device, row}, static_cast<int>(rows_.size()) + 1);
    if (is_new) add_name(device, entry->second, "thread_name", row);
    unwritten_ +=
        fmt::format(R"({}{{"ph":"X","pid":{},"tid":{},"cat":"{}","name":{},"ts":{:.3f},"dur":{:.3f},"args":{{{}}}}})",
                    std::exchange(separator_, ",\n"), device, entry->second, category, json_text(name),
                    (time.start - origin_) * 1e6, time.seconds() * 1e6, arguments);
}

void Trace::add_name(int device, int row, const char* kind, const std::string& name) {
    unwritten_ += fmt::format(R"({}{{"ph":"M","pid":{},"tid":{},"name":"{}","args":{{"name":{}}}}})",
                              std::exchange(separator_, ",\n"), device, row, kind, json_text(name));
}

void Trace::write() {
    try {
        if (!failure_) file_.file().write(unwritten_);
    } catch (const Error&) {
        failure_ = std::current_exception();
    }
    unwritten_.clear();
}

void Trace::publish() {
    unwritten_ += "\n],\"displayTimeUnit\":\"ms\"}\n";
    write();
    if (failure_) std::rethrow_exception(failure_);
    file_.publish();
}

}  // namespace skymill
