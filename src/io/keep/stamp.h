#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/keep/content.h"

namespace skymill {

/// The root attribute that holds a result's stamp. A copy follows the end of the HDF5 data, where it is read without
/// HDF5: many times faster, and by several threads at once.
inline constexpr const char* stamp_attribute = "run_stamp";

/// The most that a stamp may take, which is room for some 150,000 exports or joined files.
inline constexpr Count most_stamp_bytes = 9'999'999;

/// What a result is made from.
enum class MadeFrom { files, pipe, days };

/// One of a result's exports, as it was written.
struct ExportMark {
    /// Its name less the result's stem, so that the two can be renamed together.
    std::string ending;
    Count bytes = 0;
    Digest digest;
};

/// What a result says about where it came from, and about the files that go with it.
struct Stamp {
    /// One line, which changes with anything but the recording that could change the result.
    std::string settings;
    MadeFrom made_from = MadeFrom::days;
    /// The files that were named as the recording, the earliest first.
    std::vector<FileMark> files;
    std::vector<FileMark> side_cars;
    /// Unknown for a capture that never finished, and for the results of skymill 0.1.
    std::optional<std::vector<ExportMark>> exports;
};

std::string stamp_text(const Stamp& stamp);

/// Also reads the stamps of skymill 0.1. Throws Error.
Stamp parse_stamp(const std::string& text);

/// Writes the copy at the end of `file`, with a checksum of the parts `structure`, which HDF5 needs to open it.
void append_stamp(const File& file, const std::string& stamp, const std::vector<Range>& structure);

/// The copy at the end of a file.
struct StampCopy {
    Stamp stamp;
    /// The file's structure is as it was written.
    bool intact = false;
};

/// Nothing where the file ends in no stamp, or cannot be read. `path` must not be a pipe.
std::optional<StampCopy> read_stamp_copy(const std::string& path);

}  // namespace skymill
