#pragma once

#include <optional>

#include "core/file.h"

namespace skymill {

/// The bytes of a recording: a file, or a pipe that is read once and in order.
class Source {
public:
    /// "-" is standard input, and always a pipe.
    explicit Source(const std::string& path);
    Source(Source&& other) noexcept;
    Source& operator=(Source&&) = delete;
    ~Source();

    /// For messages.
    const std::string& name() const { return name_; }
    bool is_pipe() const { return !file_; }
    /// `unknown_length` for a pipe.
    Count size() const { return size_; }
    /// Throws Error for a pipe.
    const File& file() const;

    /// `count` bytes from `offset`, or fewer at the end; valid until the next call. A pipe forgets all before `offset`.
    /// For one thread at a time.
    std::string_view peek(Count offset, Count count);
    /// For a pipe: moves the bytes from `offset` straight to `into`, and returns how many there were.
    Count take(Count offset, std::span<std::byte> into);
    /// Whether a stop signal, and not the writer, ended the pipe.
    bool was_stopped() const { return stopped_; }

private:
    Count receive(char* into, Count count);
    void forget_before(Count offset);

    std::string name_;
    std::optional<File> file_;
    Count size_ = unknown_length;

    int pipe_ = -1;
    Count received_ = 0;
    /// Of a pipe: the last bytes received. Of a file: the last that were peeked at.
    std::string held_;
    bool ended_ = false;
    bool stopped_ = false;
};

}  // namespace skymill
