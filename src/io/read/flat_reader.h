#pragma once

#include "io/read/format.h"

namespace skymill {

/// Where samples lie that follow a header with nothing between them.
struct FlatLayout {
    Count offset = 0;
    /// Rows come in records of this many, which are stored whole, one after another.
    Count record_rows = 1;
    /// Samples in a record; 0 for those of its rows and no more.
    Count record_size = 0;
    /// Within a record, in samples, for time, beam, pol and channel; none for that order, densely.
    std::vector<Count> strides;
    /// Whether each record has its rows in the order 1, 0, 3, 2 and so on.
    bool swapped_pairs = false;
};

/// Reads a flat layout from a file or a pipe.
class FlatReader : public FormatReader {
public:
    /// The length of `info` is set here: the whole records in the file, with a warning if part of one is left over.
    FlatReader(Source source, RecordingInfo info, FlatLayout layout);

    Delivery read(const Box& box, std::span<std::byte> into) override;

private:
    Delivery read_pipe(const Box& box, std::span<std::byte> into);

    Source source_;
    FlatLayout layout_;
};

}  // namespace skymill
