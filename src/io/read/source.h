#pragma once

#include "io/read/pipe_input.h"

namespace skymill {

/// The bytes of a recording: a file, or a pipe that is read once and in order.
class Source {
public:
    /// "-" is standard input, and always a pipe. `stop` ends a pipe as if its writer had.
    explicit Source(const std::string& path, const std::stop_token& stop = {});

    /// For messages.
    const std::string& name() const { return name_; }
    bool is_pipe() const { return !file_; }
    /// `unknown_length` for a pipe.
    Count size() const { return size_; }
    /// Throws Error for a pipe.
    const File& file() const;

    /// `count` bytes from `offset`, or fewer at the end; valid until the next call. For one thread at a time.
    std::string_view peek(Count offset, Count count);
    /// How many of the `count` bytes from `offset` exist. A pipe waits for them, and holds them.
    Count available(Count offset, Count count);
    /// Fills `into` with bytes that are available. Several threads may read a file at once.
    void read_at(Count offset, std::span<std::byte> into) const;
    /// A pipe holds all that was looked at, until this lets it go.
    void forget_before(Count offset);
    /// For a pipe: moves the bytes from `offset` straight to `into`, forgets them, and returns how many there were.
    Count take(Count offset, std::span<std::byte> into);
    [[noreturn]] void refuse_second_reading() const;
    /// Whether a stop, and not the writer, ended the pipe.
    bool was_stopped() const { return pipe_ && pipe_->was_stopped(); }

private:
    Count receive(char* into, Count count);
    Count oldest_held() const { return received_ - std::ssize(held_); }

    std::string name_;
    std::optional<File> file_;
    Count size_ = unknown_length;

    std::optional<PipeInput> pipe_;
    Count received_ = 0;
    /// Of a pipe: the last bytes received. Of a file: the last that were peeked at.
    std::string held_;
};

}  // namespace skymill
