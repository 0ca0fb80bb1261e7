#pragma once

#include <memory>

#include "core/box.h"
#include "core/file.h"
#include "io/export/filterbank_header.h"

namespace skymill {

/// Puts the samples of a filterbank into a File, which outlives it.
class FilterbankWriter {
public:
    virtual ~FilterbankWriter() = default;

    /// `box` is (time, beam or polarisation, channel). `samples` are float32 at 32 bits, else unsigned. Under 8 bits
    /// they are packed, and the channels of `box` begin and end at whole bytes.
    virtual void write(const Box& box, std::span<const std::byte> samples) = 0;
    virtual void finish() = 0;
};

std::unique_ptr<FilterbankWriter> write_sigproc(const File& file, const FilterbankHeader& header);

/// For a pipe: only whole rows, in order.
std::unique_ptr<FilterbankWriter> stream_sigproc(const File& pipe, const FilterbankHeader& header);

/// Breakthrough Listen's layout, uncompressed, at 8, 16 or 32 bits.
std::unique_ptr<FilterbankWriter> write_filterbank_hdf5(const File& file, const FilterbankHeader& header);

}  // namespace skymill
