#include "cli/command.h"
#include "cli/option_values.h"
#include "compute/missing_drivers.h"
#include "core/file.h"
#include "core/text.h"
#include "core/version.h"
#include "selftest/selftest.h"

namespace skymill {
namespace {

/// The names of the cases that start with one of `prefixes`.
std::set<std::string> cases_like(const std::vector<std::string>& prefixes) {
    std::vector<std::string> names;
    for (const SelftestCase& test : selftest_cases()) names.push_back(test.name);
    std::set<std::string> found;
    for (const std::string& prefix : prefixes) {
        const auto matches = [&](const std::string& name) { return name.starts_with(prefix); };
        if (std::ranges::none_of(names, matches))
            fail<UsageError>("there is no case '{}'; {}", prefix, suggestion(prefix, names));
        std::ranges::copy_if(names, std::inserter(found, found.end()), matches);
    }
    return found;
}

std::vector<SelftestCase> chosen_cases(const Arguments& arguments) {
    const auto wanted = cases_like(arguments.has("CASE") ? arguments.list("CASE") : std::vector<std::string>{""});
    const auto unwanted = cases_like(arguments.list("--skip"));
    std::vector<SelftestCase> cases = selftest_cases();
    std::erase_if(
        cases, [&](const SelftestCase& test) { return !wanted.contains(test.name) || unwanted.contains(test.name); });
    if (cases.empty()) fail<UsageError>("--skip leaves no case to run");
    return cases;
}

void print_report(const std::string& text) {
    File::standard_output().write(printable(text));
}

std::string result_columns(const CaseResult& result) {
    if (result.skipped) return "skipped: no doubles\n";
    std::string text = fmt::format("{:<7}{:>14.2g}{:>9.1f}\n", result.faults.empty() ? "ok" : "FAILED",
                                   result.share_of_tolerance, result.seconds);
    for (const std::string& fault : result.faults) text += "    " + fault + "\n";
    return text;
}

/// Each row is printed as its case ends, so that the report survives a crash of the driver.
bool test_device(const DeviceInfo& device, const std::vector<SelftestCase>& cases) {
    print_report(fmt::format("skymill {} on {}\n{}\n{:<16}{:<7}{:>14}{:>9}\n", program_version(), device.name,
                             describe_limits(device), "case", "result", "error/allowed", "seconds"));
    Selftest selftest(device);
    Count failed = 0;
    Count skipped = 0;
    const double start = now();
    for (const SelftestCase& test : cases) {
        const CaseResult result = selftest.run(test);
        print_report(fmt::format("{:<16}{}", test.name, result_columns(result)));
        failed += result.faults.empty() ? 0 : 1;
        skipped += result.skipped ? 1 : 0;
    }
    print_report(fmt::format("\n{} passed, {} failed, {} skipped, in {}\n", std::ssize(cases) - failed - skipped,
                             failed, skipped, format_seconds(now() - start)));
    return failed == 0;
}

int run_selftest(const Arguments& arguments) {
    const std::vector<SelftestCase> cases = chosen_cases(arguments);
    const std::vector<DeviceInfo> devices = list_devices();
    const std::vector<DeviceInfo> chosen = choose_devices(devices, device_choices(arguments));
    for (const std::string& warning : driver_warnings(devices, chosen)) say("warning: " + warning);
    bool passed = true;
    for (const DeviceInfo& device : chosen) passed = test_device(device, cases) && passed;
    return passed ? exit_done : exit_some_failed;
}

}  // namespace

Command selftest_command() {
    return {"selftest",
            "Check every kernel and FFT back end against known answers",
            {{"CASE", Option::values, "", "Only the cases whose names start like this"},
             {"--skip", Option::values, "CASE", "Leave out these, such as one that crashes the driver"},
             {"--device", Option::values, "DEVICE", "An index, part of a name, gpu, cpu or all"}},
            run_selftest};
}

}  // namespace skymill
