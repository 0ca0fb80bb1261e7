#include "compute/driver_crash.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <mutex>
#include <utility>

#include "core/error.h"
#include "core/text.h"

namespace skymill {
namespace {

struct WatchedSignal {
    int number;
    /// Null for a signal that is no crash, and whose handler is only put back.
    const char* crash_name;
};

/// SIGFPE is left to PoCL, which catches it to let kernels divide by zero.
constexpr std::array<WatchedSignal, 9> watched_signals{{{SIGSEGV, "SIGSEGV"},
                                                        {SIGBUS, "SIGBUS"},
                                                        {SIGILL, "SIGILL"},
                                                        {SIGTRAP, "SIGTRAP"},
                                                        {SIGABRT, "SIGABRT"},
                                                        {SIGINT, nullptr},
                                                        {SIGTERM, nullptr},
                                                        {SIGHUP, nullptr},
                                                        {SIGXFSZ, nullptr}}};

constexpr std::size_t spare_stack_bytes = 128 << 10;
constexpr long pause_nanoseconds = 10'000'000;
constexpr int most_pauses = 6000;

/// Text that a signal handler may put together, because it allocates nothing. What does not fit is dropped.
class FixedText {
public:
    FixedText& operator<<(const char* more) {
        const std::size_t count = std::min(std::strlen(more), letters_.size() - 1 - size_);
        std::copy_n(more, count, letters_.data() + size_);
        size_ += count;
        return *this;
    }
    const char* c_str() const { return letters_.data(); }

private:
    std::array<char, 1024> letters_{};
    std::size_t size_ = 0;
};

std::atomic<CrashReporter> crash_reporter = nullptr;
std::atomic<int> crash_delays = 0;
thread_local const char* own_activity = nullptr;

/// Guards the three below.
std::mutex watches_mutex;
std::vector<const char*> activities;
/// For a crash on one of the driver's own threads.
FixedText latest_activity;
std::array<struct sigaction, watched_signals.size()> program_handlers;

[[noreturn]] void end_after_crash(const char* cause) {
    static std::atomic<bool> ending = false;
    if (ending.exchange(true)) {
        for (;;) pause();
    }
    FixedText message;
    message << "the OpenCL driver crashed (" << cause << ") while it compiled "
            << (own_activity != nullptr ? own_activity : latest_activity.c_str());
    const timespec moment{0, pause_nanoseconds};
    for (int i = 0; i < most_pauses && crash_delays > 0; ++i) nanosleep(&moment, nullptr);
    crash_reporter.load()(message.c_str());
    _exit(EXIT_FAILURE);
}

void on_crash_signal(int number) {
    end_after_crash(std::ranges::find(watched_signals, number, &WatchedSignal::number)->crash_name);
}

/// A compiler may also give up by calling `exit`, which first destroys the objects of its own thread.
struct ExitWatch {
    ~ExitWatch() {
        if (own_activity != nullptr && crash_reporter != nullptr) end_after_crash("it called exit");
    }
};

void take_over_signals() {
    struct sigaction on_crash {};
    on_crash.sa_handler = on_crash_signal;
    on_crash.sa_flags = SA_ONSTACK;
    for (std::size_t i = 0; i < watched_signals.size(); ++i) {
        const bool reports = watched_signals[i].crash_name != nullptr && crash_reporter != nullptr;
        sigaction(watched_signals[i].number, reports ? &on_crash : nullptr, &program_handlers[i]);
    }
}

void give_back_signals() {
    for (std::size_t i = 0; i < watched_signals.size(); ++i)
        sigaction(watched_signals[i].number, &program_handlers[i], nullptr);
}

}  // namespace

void print_crash(const char* message) {
    FixedText line;
    // A terminal's last line may hold a progress bar.
    line << (isatty(STDERR_FILENO) != 0 ? "\n" : "") << "error: " << message
         << ". Finished results are kept. Try another version of the driver, or another --device\n";
    [[maybe_unused]] const auto written = write(STDERR_FILENO, line.c_str(), std::strlen(line.c_str()));
}

void report_driver_crashes(CrashReporter reporter) {
    crash_reporter = reporter;
}

CompilerWatch::CompilerWatch(const DeviceInfo& device, std::string_view what)
    : activity_(printable(fmt::format("{} for {}", what, name_with_driver(device)))),
      outer_activity_(std::exchange(own_activity, activity_.c_str())),
      spare_stack_(spare_stack_bytes) {
    thread_local const ExitWatch exit_watch;
    const stack_t stack{.ss_sp = spare_stack_.data(), .ss_size = spare_stack_.size()};
    sigaltstack(&stack, &earlier_stack_);

    const std::lock_guard lock(watches_mutex);
    latest_activity = FixedText() << activity_.c_str();
    if (activities.empty()) take_over_signals();
    activities.push_back(activity_.c_str());
}

CompilerWatch::~CompilerWatch() {
    own_activity = outer_activity_;
    sigaltstack(&earlier_stack_, nullptr);

    const std::lock_guard lock(watches_mutex);
    std::erase(activities, activity_.c_str());
    if (activities.empty()) {
        give_back_signals();
    } else {
        latest_activity = FixedText() << activities.back();
    }
}

CrashDelay::CrashDelay() {
    ++crash_delays;
}

CrashDelay::~CrashDelay() {
    --crash_delays;
}

}  // namespace skymill
