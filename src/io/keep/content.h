#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/file.h"
#include "core/file_status.h"

/// Knowing a file again by its content, wherever it lies.
namespace skymill {

/// Checksums of a file. Reading all of a recording twice would halve the speed of a batch, so large files are sampled.
struct Digest {
    /// Of 4 KiB each at the start, the middle and the end: cheap enough for every file of an archive.
    std::uint32_t glance = 0;
    /// Of the whole of a file of up to 8 MiB, and of 64 evenly spread pieces of a larger one.
    std::uint32_t thorough = 0;

    bool operator==(const Digest&) const = default;
};

/// Of the first `bytes` of the file.
Digest digest_of(const File& file, Count bytes);

/// The CRC-32 of these parts of the file, end to end.
std::uint32_t checksum_of(const File& file, std::span<const Range> parts);

bool have_same_bytes(const std::string& path, const std::string& other_path);

/// A file as it was when a result was made from it.
struct FileMark {
    /// Only its real path, size, times and inode count.
    FileStatus status;
    /// Results of skymill 0.1 have none.
    std::optional<Digest> digest;
};

FileMark mark_file(const FileStatus& file);

/// In rising order of difference.
enum class Likeness {
    same,
    /// It begins with the marked content, as a file does that is still being recorded.
    grown,
    /// The parts that were compared agree, but it has another date and may differ elsewhere.
    perhaps_edited,
    other,
};

/// A file that has not been touched since it was marked is not even opened, and one that was moved with its date gets
/// only a glance. A file that cannot be read is `other`.
Likeness compare(const FileMark& mark, const FileStatus& file);

/// Whether the marked file, in its own place, has been rewritten since. Growing and moving away are not rewriting.
bool was_rewritten(const FileMark& mark);

}  // namespace skymill
