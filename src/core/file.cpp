#include "core/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "core/error.h"
#include "core/text.h"

namespace skymill {
namespace {

/// Repeats `transfer(bytes done)` until `size` bytes have moved or it returns 0, and returns how many did.
template <typename Transfer>
Count transfer_all(Count size, const std::string& name, std::string_view attempt, Transfer transfer) {
    Count done = 0;
    while (done < size) {
        const ssize_t moved = transfer(done);
        if (moved == 0) break;
        if (moved < 0 && errno != EINTR) fail_with_errno(name, attempt);
        done += std::max<ssize_t>(moved, 0);
    }
    return done;
}

}  // namespace

void fail_with_errno(const std::string& name, std::string_view attempt) {
    const int cause = errno;
    if (cause == EPIPE) fail<ClosedPipe>("{}: cannot {}: the program that reads it has ended", name, attempt);
    const bool full = cause == ENOSPC || cause == EDQUOT;
    fail("{}: cannot {}: {}{}", name, attempt, std::generic_category().message(cause),
         full ? "; free some space or write elsewhere" : "");
}

File::File(int descriptor, std::string name, std::string_view attempt)
    : descriptor_(descriptor), name_(std::move(name)) {
    if (descriptor_ < 0) fail_with_errno(name_, attempt);
}

File File::open(const std::string& path) {
    return {::open(path.c_str(), O_RDONLY | O_CLOEXEC), path, "open it"};
}

File File::create(const std::string& path) {
    return {::open(path.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), path, "create it"};
}

File File::create_new(const std::string& path, const std::string& name) {
    return {::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666), name, "create it"};
}

File File::anonymous(const std::string& folder) {
    std::string pattern = folder + "/.skymill-XXXXXX";
    File file(mkostemp(pattern.data(), O_CLOEXEC), "a temporary file in " + folder, "create it");
    if (unlink(pattern.c_str()) != 0) fail_with_errno(pattern, "remove it");
    return file;
}

File File::adopt(int descriptor, const std::string& name) {
    return {descriptor, name, "create it"};
}

File File::standard_output() {
    return {dup(STDOUT_FILENO), "standard output", "open it"};
}

File::File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

File& File::operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    std::swap(name_, other.name_);
    return *this;
}

File::~File() {
    if (descriptor_ >= 0) ::close(descriptor_);
}

Count File::size() const {
    struct stat status {};
    if (fstat(descriptor_, &status) != 0) fail_with_errno(name_, "find its size");
    return status.st_size;
}

void File::read_at(Count offset, std::span<std::byte> into) const {
    const Count got = transfer_all(std::ssize(into), name_, "read it", [&](Count done) {
        return pread(descriptor_, into.data() + done, into.size() - done, offset + done);
    });
    if (got < std::ssize(into)) {
        fail("{}: the file ends at byte {}, before byte {}; it is truncated, or shrank while being read", name_, size(),
             offset + std::ssize(into));
    }
}

std::string File::text_at(Range part) const {
    std::string text(part.count, '\0');
    read_at(part.first, std::as_writable_bytes(std::span(text)));
    return text;
}

void File::write_at(Count offset, std::span<const std::byte> bytes) const {
    transfer_all(std::ssize(bytes), name_, "write it", [&](Count done) {
        return pwrite(descriptor_, bytes.data() + done, bytes.size() - done, offset + done);
    });
}

void File::write(std::span<const std::byte> bytes) const {
    transfer_all(std::ssize(bytes), name_, "write it",
                 [&](Count done) { return ::write(descriptor_, bytes.data() + done, bytes.size() - done); });
}

void File::sync() const {
    // Some file systems have no way to do it, above all for folders.
    if (fsync(descriptor_) != 0 && errno != EINVAL && errno != ENOTSUP) fail_with_errno(name_, "write it");
}

void File::close() {
    if (::close(std::exchange(descriptor_, -1)) != 0) fail_with_errno(name_, "write it");
}

std::string read_text_file(const std::string& path, Count limit) {
    const File file = File::open(path);
    std::string text;
    std::array<char, 65536> piece{};
    while (const Count got = transfer_all(piece.size(), path, "read it", [&](Count done) {
               return read(file.descriptor(), piece.data() + done, piece.size() - done);
           })) {
        text.append(piece.data(), got);
        if (std::ssize(text) > limit) fail("{}: the file is larger than the limit of {}", path, format_bytes(limit));
    }
    return text;
}

void write_text_file(const std::string& path, std::string_view text) {
    File file = File::create(path);
    file.write(text);
    file.close();
}

}  // namespace skymill
