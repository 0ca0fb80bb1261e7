#include "selftest/selftest.h"

#include "compute/fft/fft.h"
#include "selftest/trial.h"

namespace skymill {

std::vector<SelftestCase> selftest_cases() {
    std::vector<SelftestCase> all;
    for (const auto list : {basic_cases, spectra_cases, voltage_cases, search_cases}) {
        for (SelftestCase& test : list()) all.push_back(std::move(test));
    }
    return all;
}

CaseResult Selftest::run(const SelftestCase& test) {
    if (test.needs_doubles && !info_.doubles) return {.skipped = true};
    const double start = now();
    CaseResult result;
    try {
        if (!device_) device_ = std::make_unique<Device>(info_, true);
        Trial trial(*device_);
        test.run(trial);
        result = std::move(trial.result());
    } catch (const UnusableBackend& error) {
        result.avoided.emplace_back(error.reason());
    } catch (const std::exception& error) {
        result.faults.emplace_back(error.what());
        device_.reset();
    }
    result.seconds = now() - start;
    return result;
}

}  // namespace skymill
