#pragma once

#include "batch/job.h"
#include "io/keep/pending_file.h"

namespace skymill {

inline constexpr DerivedKind trace_kind{"a trace", R"({"traceEvents":[)"};

/// A timed batch in Chrome's trace format, written as it goes: a process for each device, a thread for each lane.
class Trace {
public:
    /// Throws Error if the file cannot be made.
    explicit Trace(const std::string& path);

    void add(const Outcome& outcome);
    /// Throws Error for any write that failed.
    void publish();

private:
    void add_event(int device, const std::string& row, const std::string& category, const std::string& name,
                   Outcome::Interval time, const std::string& arguments);
    /// The first of the rows called `lane` that is free at `time`, since the events of one row must not overlap.
    std::string free_row(int device, const std::string& lane, Outcome::Interval time);
    void add_name(int device, int row, const char* kind, const std::string& name);
    void write();

    PendingFile file_;
    double origin_ = now();
    std::string unwritten_{trace_kind.signature};
    const char* separator_ = "\n";
    std::set<int> devices_;
    std::map<std::pair<int, std::string>, int> rows_;
    std::map<std::pair<int, std::string>, std::vector<double>> busy_until_;
    std::exception_ptr failure_;
};

}  // namespace skymill
