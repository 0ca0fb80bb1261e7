#pragma once

#include "core/file.h"
#include "core/recording_info.h"

namespace skymill {

/// Where a FITS binary table lies. CFITSIO finds that; the cells are then read without it, from any thread.
struct FitsTable {
    struct Column {
        /// Bytes into a row.
        Count offset = 0;
        Count bytes = 0;
        /// Cells count as bytes unless they are 16-bit or 32-bit integers or floats.
        SampleType type = SampleType::uint8;
        double scale = 1;
        double zero = 0;

        Count length() const { return bytes * 8 / sample_bits(type); }
    };

    /// The primary header, overlaid with the table's.
    Attributes header;
    std::map<std::string, Column> columns;
    Count offset = 0;
    Count row_bytes = 0;
    Count rows = 0;

    /// Null if there is none.
    const Column* find(const std::string& name) const;
    Count offset_of(const Column& column, Count row) const { return offset + row * row_bytes + column.offset; }
    /// The entries `part` of one cell.
    template <typename Real>
    std::vector<Real> read(const File& file, const Column& column, Count row, Range part) const;
};

/// Throws Error if `file` has no binary table called `extension`.
FitsTable open_fits_table(const File& file, const std::string& extension);

}  // namespace skymill
