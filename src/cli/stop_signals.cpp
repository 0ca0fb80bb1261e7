#include "cli/stop_signals.h"

#include <semaphore.h>

#include <atomic>
#include <csignal>
#include <ctime>
#include <thread>

namespace skymill {
namespace {

std::atomic<int> received = 0;
/// A handler may post a semaphore but not touch a stop source, so a thread passes the signal on.
sem_t signal_came;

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
        sem_post(&signal_came);
    } else if (number != SIGHUP && milliseconds - first > echo_milliseconds) {
        std::signal(number, SIG_DFL);
        std::raise(number);
    }
}

}  // namespace

std::stop_token catch_stop_signals() {
    sem_init(&signal_came, 0, 0);
    const std::stop_source source;
    std::thread([source] {
        while (sem_wait(&signal_came) != 0) {
        }
        source.request_stop();
    }).detach();

    struct sigaction action {};
    action.sa_handler = note_signal;
    action.sa_flags = SA_RESTART;
    for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
    struct sigaction hangup {};
    if (sigaction(SIGHUP, nullptr, &hangup) == 0 && hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
    return source.get_token();
}

int caught_signal() {
    return received;
}

}  // namespace skymill
