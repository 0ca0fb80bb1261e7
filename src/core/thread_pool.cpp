#include "core/thread_pool.h"

#include <sched.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace skymill {
namespace {

class ThreadPool {
public:
    ThreadPool() {
        for (int i = 0; i < worker_count(); ++i) {
            threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
        }
    }

    void add(std::function<void()> task) {
        const std::lock_guard lock(mutex_);
        tasks_.push_back(std::move(task));
        added_.notify_one();
    }

private:
    void work(const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        while (added_.wait(lock, stop, [this] { return !tasks_.empty(); })) {
            auto task = std::move(tasks_.front());
            tasks_.pop_front();
            lock.unlock();
            task();
            task = nullptr;
            lock.lock();
        }
    }

    std::mutex mutex_;
    std::condition_variable_any added_;
    std::deque<std::function<void()>> tasks_;
    std::vector<std::jthread> threads_;
};

/// Shared with helpers that may start only after the loop is over; those find no index left and never touch `body`.
struct Loop {
    const std::function<void(Count)>* body = nullptr;
    Count count = 0;
    std::atomic<Count> next = 0;
    std::mutex mutex;
    std::condition_variable finished;
    Count done = 0;
    std::exception_ptr error;

    void help() {
        for (Count index = next++; index < count; index = next++) {
            std::exception_ptr caught;
            try {
                (*body)(index);
            } catch (...) {
                caught = std::current_exception();
            }
            const std::lock_guard lock(mutex);
            if (!error) error = std::move(caught);
            if (++done == count) finished.notify_all();
        }
    }
};

}  // namespace

int worker_count() {
    cpu_set_t allowed;
    const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 0;
    return std::clamp(cores, 2, 32);
}

void run_in_background(std::function<void()> task) {
    static ThreadPool pool;
    pool.add(std::move(task));
}

void parallel_for(Count count, const std::function<void(Count)>& body) {
    if (count <= 0) return;
    const auto loop = std::make_shared<Loop>();
    loop->body = &body;
    loop->count = count;
    for (Count i = 1; i < std::min<Count>(count, worker_count()); ++i) run_in_background([loop] { loop->help(); });
    loop->help();
    std::unique_lock lock(loop->mutex);
    loop->finished.wait(lock, [&] { return loop->done == count; });
    if (loop->error) std::rethrow_exception(loop->error);
}

}  // namespace skymill
