#include <cstdlib>

#include "cli/command.h"
#include "compute/missing_drivers.h"
#include "core/file.h"
#include "core/text.h"
#include "core/version.h"
#include "selftest/selftest.h"

namespace skymill {
namespace {

/// Those whose names start with one of `prefixes`; with none, all.
std::vector<SelftestCase> chosen_cases(const std::vector<std::string>& prefixes) {
    std::vector<SelftestCase> cases = selftest_cases();
    std::vector<std::string> names;
    names.reserve(cases.size());
    for (const SelftestCase& test : cases) names.push_back(test.name);
    for (const std::string& prefix : prefixes) {
        if (std::ranges::any_of(names, [&](const std::string& name) { return name.starts_with(prefix); })) continue;
        fail<UsageError>("there is no case '{}'; {}", prefix, suggestion(prefix, names));
    }
    std::erase_if(cases, [&](const SelftestCase& test) {
        const auto starts_it = [&](const std::string& prefix) { return test.name.starts_with(prefix); };
        return !prefixes.empty() && std::ranges::none_of(prefixes, starts_it);
    });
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
    const std::vector<SelftestCase> cases = chosen_cases(arguments.list("CASE"));
    std::vector<std::string> choices = arguments.list("--device");
    const char* usual = std::getenv("SKYMILL_DEVICE");
    if (choices.empty() && usual != nullptr && *usual != '\0') choices = {usual};
    const std::vector<DeviceInfo> devices = list_devices();
    const std::vector<DeviceInfo> chosen = choose_devices(devices, choices);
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
             {"--device", Option::values, "DEVICE", "An index, part of a name, gpu, cpu or all"}},
            run_selftest};
}

}  // namespace skymill
