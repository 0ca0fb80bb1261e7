#pragma once

#include "core/file.h"
#include "io/read/reader.h"

namespace skymill {

/// Writes the total intensity of `rows` of one beam as a SIGPROC file of the plainest kind: float32, in falling
/// channels, with no sample missing. The recording holds detected power in evenly spaced channels.
void write_excerpt(Reader& recording, Count beam, Range rows, const File& file);

}  // namespace skymill
