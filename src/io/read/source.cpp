#include "io/read/source.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

#include "core/error.h"
#include "core/stop_signal.h"

namespace skymill {
namespace {

constexpr int stop_poll_milliseconds = 100;
constexpr Count discard_bytes = 1 << 20;

[[noreturn]] void fail_to(std::string_view attempt, const std::string& name) {
    fail("{}: cannot {} it: {}", name, attempt, std::generic_category().message(errno));
}

/// The default 64 KiB makes writer and reader wake each other too often. Ordinary users are normally allowed 1 MiB.
void enlarge_buffer(int pipe) {
    int bytes = 16 << 20;
    while (bytes > (64 << 10) && fcntl(pipe, F_SETPIPE_SZ, bytes) < 0) bytes /= 4;
}

}  // namespace

Source::Source(const std::string& path) : name_(path == "-" ? "standard input" : path) {
    if (path == "-") {
        pipe_ = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    } else {
        struct stat status {};
        if (stat(path.c_str(), &status) != 0) fail_to("open", name_);
        if (S_ISDIR(status.st_mode)) fail("{}: this is a folder; name a recording in it", name_);
        if (S_ISREG(status.st_mode)) {
            size_ = file_.emplace(File::open(path)).size();
            return;
        }
        // Without O_NONBLOCK, waiting for a FIFO's writer could not be interrupted.
        pipe_ = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    }
    if (pipe_ < 0) fail_to("open", name_);
    enlarge_buffer(pipe_);
}

Source::Source(Source&& other) noexcept
    : name_(std::move(other.name_)),
      file_(std::move(other.file_)),
      size_(other.size_),
      pipe_(std::exchange(other.pipe_, -1)),
      received_(other.received_),
      held_(std::move(other.held_)),
      ended_(other.ended_),
      stopped_(other.stopped_) {}

Source::~Source() {
    if (pipe_ >= 0) close(pipe_);
}

const File& Source::file() const {
    if (!file_) fail("{}: this format cannot be read from a pipe; save it to a file first", name_);
    return *file_;
}

Count Source::receive(char* into, Count count) {
    Count done = 0;
    while (done < count && !ended_) {
        if (stop_signal() != 0) {
            ended_ = stopped_ = true;
            break;
        }
        pollfd waiting{pipe_, POLLIN, 0};
        const int ready = poll(&waiting, 1, stop_poll_milliseconds);
        if (ready == 0) continue;
        const ssize_t got = ready < 0 ? -1 : read(pipe_, into + done, count - done);
        if (got < 0 && errno != EINTR && errno != EAGAIN) fail_to("read", name_);
        ended_ = got == 0;
        done += std::max<ssize_t>(got, 0);
    }
    received_ += done;
    return done;
}

void Source::refuse_second_reading() const {
    fail("{}: a pipe can be read only once; save it to a file first", name_);
}

void Source::forget_before(Count offset) {
    if (file_) return;
    held_.erase(0, std::max<Count>(offset - oldest_held(), 0));
    std::string discarded(std::clamp<Count>(offset - received_, 0, discard_bytes), '\0');
    while (received_ < offset && !ended_) receive(discarded.data(), std::min(offset - received_, discard_bytes));
}

Count Source::available(Count offset, Count count) {
    if (file_) return std::clamp<Count>(size_ - offset, 0, count);
    if (offset < oldest_held()) refuse_second_reading();
    // Grown as bytes arrive, so that a header's claim alone allocates nothing.
    while (received_ < offset + count && !ended_) {
        const Count had = std::ssize(held_);
        const Count more = std::min(offset + count - received_, discard_bytes);
        held_.resize(had + more);
        held_.resize(had + receive(held_.data() + had, more));
    }
    return std::clamp<Count>(received_ - offset, 0, count);
}

void Source::read_at(Count offset, std::span<std::byte> into) const {
    if (file_) return file_->read_at(offset, into);
    if (offset < oldest_held()) refuse_second_reading();
    if (offset + std::ssize(into) > received_) fail("{}: it ends at byte {}; it is truncated", name_, received_);
    std::ranges::copy(std::as_bytes(std::span(held_)).subspan(offset - oldest_held(), into.size()), into.begin());
}

std::string_view Source::peek(Count offset, Count count) {
    count = available(offset, count);
    if (count == 0) return {};
    if (is_pipe()) return std::string_view(held_).substr(offset - oldest_held(), count);
    held_.resize(count);
    read_at(offset, std::as_writable_bytes(std::span(held_)));
    return held_;
}

Count Source::take(Count offset, std::span<std::byte> into) {
    if (offset < oldest_held()) refuse_second_reading();
    forget_before(offset);
    if (offset != oldest_held()) return 0;
    const Count ready = std::min(std::ssize(held_), std::ssize(into));
    std::copy_n(held_.data(), ready, reinterpret_cast<char*>(into.data()));
    held_.erase(0, ready);
    return ready + receive(reinterpret_cast<char*>(into.data()) + ready, std::ssize(into) - ready);
}

}  // namespace skymill
