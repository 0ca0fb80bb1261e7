#include "io/keep/content.h"

#include <libdeflate.h>

#include <chrono>
#include <vector>

namespace skymill {
namespace {

// These four are part of the format of results.
constexpr Count glance_piece_bytes = 4 << 10;
constexpr Count most_bytes_read_whole = 8 << 20;
constexpr Count thorough_pieces = 64;
constexpr Count thorough_piece_bytes = 16 << 10;

constexpr Count read_buffer_bytes = 256 << 10;
/// In the unit of files' dates.
constexpr Count second = 1'000'000'000;

/// The first piece is at the start of the file, and the last at its end.
std::vector<Range> spread_pieces(Count bytes, Count pieces, Count piece_bytes) {
    if (bytes <= pieces * piece_bytes) return {{0, bytes}};
    std::vector<Range> parts(pieces);
    for (Count i = 0; i < pieces; ++i) parts[i] = {(bytes - piece_bytes) / (pieces - 1) * i, piece_bytes};
    parts.back().first = bytes - piece_bytes;
    return parts;
}

std::uint32_t glance_at(const File& file, Count bytes) {
    return checksum_of(file, spread_pieces(bytes, 3, glance_piece_bytes));
}

std::uint32_t thorough_look_at(const File& file, Count bytes) {
    return checksum_of(file, bytes <= most_bytes_read_whole
                                 ? std::vector<Range>{{0, bytes}}
                                 : spread_pieces(bytes, thorough_pieces, thorough_piece_bytes));
}

bool has_size_and_date(const FileStatus& file, const FileStatus& marked) {
    return file.bytes == marked.bytes && file.modified_nanoseconds == marked.modified_nanoseconds;
}

bool is_untouched(const FileStatus& file, const FileStatus& marked) {
    return has_size_and_date(file, marked) && file.inode == marked.inode &&
           file.changed_nanoseconds == marked.changed_nanoseconds;
}

/// Some file systems, and tar, keep only whole seconds.
bool has_date_to_the_second(const FileStatus& file, const FileStatus& marked) {
    const Count now = file.modified_nanoseconds;
    const Count then = marked.modified_nanoseconds;
    return now == then || (now / second == then / second && (now % second == 0 || then % second == 0));
}

Likeness compare_contents(const FileMark& mark, const FileStatus& status) {
    const FileStatus& marked = mark.status;
    const File file = File::open(status.path);
    if (glance_at(file, marked.bytes) != mark.digest->glance) return Likeness::other;

    const bool same_place = status.real_path == marked.real_path;
    const bool kept_date = status.bytes == marked.bytes && has_date_to_the_second(status, marked);
    const bool has_twin = !same_place && has_size_and_date(describe_file(marked.real_path, marked.real_path), marked);
    // A file that was written to in its place may have had its date put back.
    const bool changed_in_place = same_place && status.inode == marked.inode;
    if (kept_date && !has_twin && !changed_in_place) return Likeness::same;

    if (thorough_look_at(file, marked.bytes) != mark.digest->thorough) return Likeness::other;
    if (status.bytes > marked.bytes) return Likeness::grown;
    if (marked.bytes <= most_bytes_read_whole) return Likeness::same;
    // Two large files may differ in one injected burst alone, but not if they were written in the same nanosecond.
    if (has_size_and_date(status, marked) && marked.modified_nanoseconds % second != 0) return Likeness::same;
    if (has_twin) return have_same_bytes(marked.real_path, status.path) ? Likeness::same : Likeness::other;
    return kept_date ? Likeness::same : Likeness::perhaps_edited;
}

}  // namespace

std::uint32_t checksum_of(const File& file, std::span<const Range> parts) {
    std::uint32_t sum = 0;
    std::vector<std::byte> buffer;
    for (const Range part : parts) {
        for (Count first = part.first; first < part.end(); first += read_buffer_bytes) {
            buffer.resize(std::min(read_buffer_bytes, part.end() - first));
            file.read_at(first, buffer);
            sum = libdeflate_crc32(sum, buffer.data(), buffer.size());
        }
    }
    return sum;
}

Digest digest_of(const File& file, Count bytes) {
    return {glance_at(file, bytes), thorough_look_at(file, bytes)};
}

bool have_same_bytes(const std::string& path, const std::string& other_path) {
    const File one = File::open(path);
    const File other = File::open(other_path);
    const Count bytes = one.size();
    if (other.size() != bytes) return false;
    for (Count at = 0; at < bytes; at += read_buffer_bytes) {
        const Range piece = overlap({at, read_buffer_bytes}, {0, bytes});
        if (one.text_at(piece) != other.text_at(piece)) return false;
    }
    return true;
}

FileMark mark_file(const FileStatus& file) {
    return {file, digest_of(File::open(file.path), file.bytes)};
}

Likeness compare(const FileMark& mark, const FileStatus& file) {
    if (!file.exists || file.is_pipe || file.is_folder || file.bytes < mark.status.bytes) return Likeness::other;
    if (!mark.digest) return has_size_and_date(file, mark.status) ? Likeness::perhaps_edited : Likeness::other;
    if (is_untouched(file, mark.status)) return Likeness::same;
    try {
        return compare_contents(mark, file);
    } catch (const Error&) {
        return Likeness::other;
    }
}

bool was_rewritten(const FileMark& mark) {
    const FileStatus& marked = mark.status;
    const FileStatus file = describe_file(marked.real_path, marked.real_path);
    if (!file.exists) return false;
    if (file.bytes <= marked.bytes && !has_size_and_date(file, marked)) return true;
    // Some file systems keep whole seconds, so their dates miss a write that soon follows another.
    const auto age =
        std::chrono::system_clock::now().time_since_epoch() - std::chrono::nanoseconds(file.changed_nanoseconds);
    const bool dates_can_tell = file.changed_nanoseconds % second != 0 || age > std::chrono::hours(1);
    if (is_untouched(file, marked) && dates_can_tell) return false;
    return digest_of(File::open(file.path), marked.bytes) != mark.digest;
}

}  // namespace skymill
