#pragma once

#include "io/read/reader.h"

namespace skymill {

enum class FileKind {
    recording,  ///< Also a damaged, empty or unreadable file with a recording's extension, so that it fails visibly.
    side_car,   ///< Part of a recording that is named by another file: a PRESTO .inf, a LOFAR .raw.
    result,     ///< A result or a stack that skymill wrote.
    other,
};

/// Sorts a file met in a folder by its name and first bytes; it never throws for the file, and never opens a pipe.
/// Where `options` name a format with no signature, any other file that is not text counts as a recording.
FileKind recognise(const std::string& path, const InputOptions& options = {});

}  // namespace skymill
