#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "cli/command.h"
#include "cli/option_values.h"
#include "compute/driver_crash.h"
#include "compute/missing_drivers.h"
#include "core/file.h"
#include "core/text.h"
#include "core/version.h"
#include "selftest/child_process.h"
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

/// How far the report has come. The cases run in a child process, so that after a crash another can go on from here.
struct Standing {
    std::size_t device = 0;
    std::size_t next_case = 0;
    bool in_case = false;
    bool finished = false;
    bool any_failed = false;
    double device_start = 0;
    double case_start = 0;
    struct Counts {
        Count passed = 0, failed = 0, avoided = 0, skipped = 0;
    } counts;
    /// What the driver was compiling when it crashed.
    std::array<char, 1024> message{};
    ExitStatus error_status = exit_done;

    void set_message(const char* text) {
        *std::copy_n(text, std::min(std::strlen(text), message.size() - 1), message.data()) = 0;
    }
};

/// A signal handler writes to it, and can be given no argument.
std::shared_ptr<Standing> standing;

void report_case(const std::string& name, const CaseResult& result) {
    auto& [passed, failed, avoided, skipped] = standing->counts;
    const bool is_failed = !result.faults.empty();
    const bool is_avoided = !result.avoided.empty();
    ++(result.skipped ? skipped : is_failed ? failed : is_avoided ? avoided : passed);
    standing->any_failed |= is_failed;
    standing->in_case = false;
    ++standing->next_case;
    if (result.skipped) return print_report(fmt::format("{:<16}skipped: no doubles\n", name));
    const char* verdict = is_failed ? "FAILED" : is_avoided ? "avoided" : "ok";
    std::string text =
        fmt::format("{:<16}{:<7}{:>14.2g}{:>9.1f}\n", name, verdict, result.share_of_tolerance, result.seconds);
    for (const std::string& line : is_failed ? result.faults : result.avoided) text += "    " + line + "\n";
    print_report(text);
}

void report_totals() {
    const auto [passed, failed, avoided, skipped] = standing->counts;
    print_report(fmt::format("\n{} passed, {} failed, {}{} skipped, in {}\n", passed, failed,
                             avoided > 0 ? fmt::format("{} avoided, ", avoided) : "", skipped,
                             format_seconds(now() - standing->device_start)));
    if (avoided == 0) return;
    print_report(
        "What is avoided gives no wrong result. skymill tests it before each use, and takes another back end, or "
        "refuses a pipeline that names this one.\n");
}

void test_device(const DeviceInfo& device, const std::vector<SelftestCase>& cases) {
    if (standing->next_case == 0) {
        print_report(fmt::format("skymill {} on {}\n{}\n{:<16}{:<7}{:>14}{:>9}\n", program_version(), device.name,
                                 describe_limits(device), "case", "result", "error/allowed", "seconds"));
        standing->counts = {};
        standing->device_start = now();
    }
    Selftest selftest(device);
    while (standing->next_case < cases.size()) {
        const SelftestCase& test = cases[standing->next_case];
        standing->case_start = now();
        standing->in_case = true;
        report_case(test.name, selftest.run(test));
    }
    report_totals();
}

/// The child's work: all that `standing` has left to do.
void test_devices(const Arguments& arguments, const std::vector<SelftestCase>& cases) {
    report_driver_crashes([](const char* message) { standing->set_message(message); });
    try {
        const std::vector<DeviceInfo> devices = list_devices();
        const std::vector<DeviceInfo> chosen = choose_devices(devices, device_choices(arguments));
        if (standing->device == 0 && standing->next_case == 0) {
            for (const std::string& warning : driver_warnings(devices, chosen)) say("warning: " + warning);
        }
        for (; standing->device < chosen.size(); ++standing->device, standing->next_case = 0)
            test_device(chosen[standing->device], cases);
    } catch (const std::exception& error) {
        say(std::string("error: ") + error.what());
        standing->error_status = status_of_error(error);
    }
    standing->finished = true;
}

int run_selftest(const Arguments& arguments) {
    const std::vector<SelftestCase> cases = chosen_cases(arguments);
    standing = shared_with_children<Standing>();
    for (;;) {
        standing->set_message("");
        const std::string ending = run_in_child([&] { test_devices(arguments, cases); });
        if (standing->finished) break;
        const std::string crash =
            standing->message[0] != 0 ? standing->message.data() : fmt::format("the process crashed ({})", ending);
        if (!standing->in_case) fail("{} while the OpenCL drivers were opened or closed", crash);
        report_case(cases[standing->next_case].name,
                    {.faults = {crash}, .share_of_tolerance = NAN, .seconds = now() - standing->case_start});
    }
    return std::max(standing->error_status, standing->any_failed ? exit_some_failed : exit_done);
}

}  // namespace

Command selftest_command() {
    return {"selftest",
            "Check every kernel and FFT back end against known answers",
            {{"CASE", Option::values, "", "Only the cases whose names start like this"},
             {"--skip", Option::values, "CASE", "Leave out these, such as one that hangs the driver"},
             {"--device", Option::values, "DEVICE", "An index, part of a name, gpu, cpu or all"}},
            run_selftest};
}

}  // namespace skymill
