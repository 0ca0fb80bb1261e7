#include "io/read/source.h"

#include <sys/stat.h>

#include <cerrno>
#include <system_error>

namespace skymill {
namespace {

constexpr Count discard_bytes = 1 << 20;

}  // namespace

Source::Source(const std::string& path, const std::stop_token& stop) : name_(path == "-" ? "standard input" : path) {
    if (path != "-") {
        struct stat status {};
        if (stat(path.c_str(), &status) != 0)
            fail("{}: cannot open it: {}", name_, std::generic_category().message(errno));
        if (S_ISDIR(status.st_mode)) fail("{}: this is a folder; name a recording in it", name_);
        if (S_ISREG(status.st_mode)) {
            size_ = file_.emplace(File::open(path)).size();
            return;
        }
    }
    pipe_.emplace(path, name_, stop);
}

const File& Source::file() const {
    if (!file_) fail("{}: this format cannot be read from a pipe; save it to a file first", name_);
    return *file_;
}

Count Source::receive(char* into, Count count) {
    const Count done = pipe_->receive(into, count);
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
    while (received_ < offset && !pipe_->has_ended())
        receive(discarded.data(), std::min(offset - received_, discard_bytes));
}

Count Source::available(Count offset, Count count) {
    if (file_) return std::clamp<Count>(size_ - offset, 0, count);
    if (offset < oldest_held()) refuse_second_reading();
    // Grown as bytes arrive, so that a header's claim alone allocates nothing.
    while (received_ < offset + count && !pipe_->has_ended()) {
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
