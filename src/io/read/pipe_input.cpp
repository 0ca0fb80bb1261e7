#include "io/read/pipe_input.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace skymill {
namespace {

constexpr int stop_poll_milliseconds = 100;

[[noreturn]] void fail_on_pipe(std::string_view attempt, const std::string& name) {
    fail("{}: cannot {} it: {}", name, attempt, std::generic_category().message(errno));
}

File open_pipe(const std::string& path, const std::string& name) {
    // Without O_NONBLOCK, waiting for a FIFO's writer could not be interrupted.
    const int descriptor =
        path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) fail_on_pipe("open", name);
    return File::adopt(descriptor, name);
}

/// The default 64 KiB makes writer and reader wake each other too often. Ordinary users are normally allowed 1 MiB.
void enlarge_buffer(const File& pipe) {
    int bytes = 16 << 20;
    while (bytes > (64 << 10) && fcntl(pipe.descriptor(), F_SETPIPE_SZ, bytes) < 0) bytes /= 4;
}

}  // namespace

PipeInput::PipeInput(const std::string& path, const std::string& name, std::stop_token stop)
    : pipe_(open_pipe(path, name)), stop_(std::move(stop)) {
    // A file, a socket or a device has no such size.
    if (fcntl(pipe_.descriptor(), F_GETPIPE_SZ) < 0) return;
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_on_pipe("open", name);
    relay_ = {File::adopt(ends[0], name), File::adopt(ends[1], name)};
    enlarge_buffer(pipe_);
    enlarge_buffer(relay_->in);
}

Count PipeInput::read_some(char* into, Count count) {
    if (!relay_) return read(pipe_.descriptor(), into, count);
    const Count moved = splice(pipe_.descriptor(), nullptr, relay_->in.descriptor(), nullptr, count, SPLICE_F_NONBLOCK);
    for (Count done = 0; done < moved;) {
        const Count got = read(relay_->out.descriptor(), into + done, moved - done);
        if (got < 0 && errno != EINTR) fail_on_pipe("read", pipe_.name());
        done += std::max<Count>(got, 0);
    }
    return moved;
}

Count PipeInput::receive(char* into, Count count) {
    Count done = 0;
    while (done < count && !ended_) {
        if (stop_.stop_requested()) {
            ended_ = stopped_ = true;
            break;
        }
        pollfd waiting{pipe_.descriptor(), POLLIN, 0};
        const int ready = poll(&waiting, 1, stop_poll_milliseconds);
        if (ready == 0) continue;
        const Count got = ready < 0 ? -1 : read_some(into + done, count - done);
        if (got < 0 && errno != EINTR && errno != EAGAIN) fail_on_pipe("read", pipe_.name());
        ended_ = got == 0;
        done += std::max<Count>(got, 0);
    }
    return done;
}

}  // namespace skymill
