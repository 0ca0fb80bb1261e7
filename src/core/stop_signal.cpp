#include "core/stop_signal.h"

#include <atomic>
#include <csignal>
#include <ctime>

namespace skymill {
namespace {

std::atomic<int> received = 0;

/// `timeout`, `sudo` and `mpirun` pass one signal on twice, which is not the user insisting.
constexpr long echo_milliseconds = 500;
std::atomic<long> first_received_at = 0;

void note_signal(int number) {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    const long milliseconds = time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
    long first = 0;
    if (first_received_at.compare_exchange_strong(first, milliseconds)) {
        received = number;
    } else if (number != SIGHUP && milliseconds - first > echo_milliseconds) {
        std::signal(number, SIG_DFL);
        std::raise(number);
    }
}

}  // namespace

void catch_stop_signals() {
    struct sigaction action {};
    action.sa_handler = note_signal;
    action.sa_flags = SA_RESTART;
    for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
    struct sigaction hangup {};
    if (sigaction(SIGHUP, nullptr, &hangup) == 0 && hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

void request_stop(int number) {
    received = number;
}

int stop_signal() {
    return received;
}

}  // namespace skymill
