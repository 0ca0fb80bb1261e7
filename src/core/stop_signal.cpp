#include "core/stop_signal.h"

#include <atomic>
#include <csignal>

namespace skymill {
namespace {

std::atomic<int> received = 0;

void note_signal(int number) {
    received = number;
}

}  // namespace

void catch_stop_signals() {
    struct sigaction action {};
    action.sa_handler = note_signal;
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
}

int stop_signal() {
    return received;
}

}  // namespace skymill
