#pragma once

#include <set>

#include "compute/device.h"

namespace skymill {

class Trial;

/// Small pipelines whose answers are known without the device.
struct SelftestCase {
    std::string name;
    std::function<void(Trial&)> run;
    bool needs_doubles = false;
};

struct CaseResult {
    bool skipped = false;
    /// Each wrong answer, or the error that ended the case.
    std::vector<std::string> faults;
    /// Each back end that failed skymill's own test of it. A run takes another in its place or refuses, so no user gets
    /// a wrong answer from it.
    std::vector<std::string> avoided;
    /// The largest of its errors, each divided by what is allowed.
    double share_of_tolerance = 0;
    double seconds = 0;
    /// Kernels and libraries, by their names on the timeline.
    std::set<std::string> launched;
};

/// Between them they launch every kernel and library.
std::vector<SelftestCase> selftest_cases();

/// Runs cases on one device. An error is its case's fault, and the next case gets the device opened afresh.
class Selftest {
public:
    explicit Selftest(DeviceInfo device) : info_(std::move(device)) {}

    CaseResult run(const SelftestCase& test);

private:
    DeviceInfo info_;
    std::unique_ptr<Device> device_;
};

}  // namespace skymill
