#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/count.h"
#include "core/error.h"

namespace skymill {

/// Nobody reads the pipe that was written to.
class ClosedPipe : public Error {
public:
    using Error::Error;
};

/// Throws Error "`name`: cannot `attempt`: the reason that errno gives".
[[noreturn]] void fail_with_errno(const std::string& name, std::string_view attempt);

/// An open file. Every failure throws Error with the file's name and the system's reason.
/// Positioned reads and writes may come from several threads at once.
class File {
public:
    static File open(const std::string& path);
    /// Empties a file that exists.
    static File create(const std::string& path);
    /// Fails if `path` exists. Messages call the file `name`.
    static File create_new(const std::string& path, const std::string& name);
    /// A file in `folder` that has no name, and so vanishes however the process ends.
    static File anonymous(const std::string& folder);
    /// Takes over what a call that creates a file has just returned; messages call it `name`.
    static File adopt(int descriptor, const std::string& name);
    static File standard_output();

    File(File&& other) noexcept;
    File& operator=(File&& other) noexcept;
    ~File();

    const std::string& name() const { return name_; }
    int descriptor() const { return descriptor_; }
    Count size() const;

    /// Fills `into`; a file that ends first is an error.
    void read_at(Count offset, std::span<std::byte> into) const;
    std::string text_at(Range part) const;
    void write_at(Count offset, std::span<const std::byte> bytes) const;
    /// Writes at the file's own position, so it works on pipes too.
    void write(std::span<const std::byte> bytes) const;
    void write(std::string_view text) const { write(std::as_bytes(std::span(text))); }
    /// Returns once what was written is on the disk.
    void sync() const;
    /// Reports what a network file system tells only on closing, a full disk above all.
    void close();

private:
    File(int descriptor, std::string name, std::string_view attempt);

    int descriptor_ = -1;
    std::string name_;
};

/// The whole of a file or pipe; more than `limit` bytes is an error.
std::string read_text_file(const std::string& path, Count limit = Count{1} << 30);
void write_text_file(const std::string& path, std::string_view text);

}  // namespace skymill
