#include "io/read/formats/fits_table.h"

#include <fitsio.h>

#include <array>
#include <memory>

#include "core/error.h"
#include "core/text.h"
#include "io/read/cards.h"
#include "io/read/limits.h"
#include "io/read/samples.h"
#include "io/read/scratch.h"

namespace skymill {
namespace {

struct CloseFits {
    void operator()(fitsfile* fits) const {
        int status = 0;
        fits_close_file(fits, &status);
    }
};

void check_fits(int status, const File& file, std::string_view attempt) {
    if (status == 0) return;
    std::array<char, FLEN_STATUS> reason{};
    fits_get_errstatus(status, reason.data());
    fits_clear_errmsg();
    fail("{}: cannot {}: {}; it is damaged, truncated or not PSRFITS", file.name(), attempt, reason.data());
}

/// Adds the header of the current unit to `table`, and notes where its data start.
void read_unit_header(fitsfile* fits, const File& file, FitsTable& table) {
    LONGLONG start = 0;
    LONGLONG data = 0;
    LONGLONG end = 0;
    int status = 0;
    check_fits(fits_get_hduaddrll(fits, &start, &data, &end, &status), file, "find a header");
    if (data - start > limits::header_bytes) {
        fail("{}: a header is past the limit of {}", file.name(), format_bytes(limits::header_bytes));
    }
    std::string cards(data - start, '\0');
    file.read_at(start, std::as_writable_bytes(std::span(cards)));
    parse_cards(cards, table.header);
    table.offset = data;
}

SampleType cell_type(int code) {
    if (code == TSHORT) return SampleType::int16;
    if (code == TLONG) return SampleType::int32;
    if (code == TFLOAT) return SampleType::float32;
    return code == TDOUBLE ? SampleType::float64 : SampleType::uint8;
}

}  // namespace

const FitsTable::Column* FitsTable::find(const std::string& name) const {
    const auto found = columns.find(name);
    return found == columns.end() || found->second.bytes == 0 ? nullptr : &found->second;
}

template <typename Real>
std::vector<Real> FitsTable::read(const File& file, const Column& column, Count row, Range part) const {
    const Count width = sample_bits(column.type) / 8;
    const Scratch stored(part.count * width);
    file.read_at(offset_of(column, row) + part.first * width, stored.bytes());
    swap_bytes(stored.bytes(), width);
    std::vector<Real> values(part.count);
    unpack_samples({column.type}, stored.data(), 0, std::span(values));
    for (Real& value : values) value = static_cast<Real>(value * column.scale + column.zero);
    return values;
}

template std::vector<float> FitsTable::read(const File&, const Column&, Count, Range) const;
template std::vector<double> FitsTable::read(const File&, const Column&, Count, Range) const;

FitsTable open_fits_table(const File& file, const std::string& extension) {
    // This call takes no filters or URLs from the name; a leading "./" also keeps it from reading a space or a tilde.
    const std::string path = (file.name().starts_with('/') ? "" : "./") + file.name();
    int status = 0;
    fitsfile* opened = nullptr;
    check_fits(fits_open_diskfile(&opened, path.c_str(), READONLY, &status), file, "open it as FITS");
    const std::unique_ptr<fitsfile, CloseFits> fits(opened);
    FitsTable table;
    read_unit_header(opened, file, table);

    std::string name = extension;
    check_fits(fits_movnam_hdu(opened, BINARY_TBL, name.data(), 0, &status), file, "find its " + extension + " table");
    read_unit_header(opened, file, table);
    const FITSfile& unit = *opened->Fptr;
    table.rows = unit.numrows;
    table.row_bytes = unit.rowlength;
    for (int index = 0; index < unit.tfield; ++index) {
        const tcolumn& column = unit.tableptr[index];
        const Count end = index + 1 < unit.tfield ? unit.tableptr[index + 1].tbcol : table.row_bytes;
        if (column.tbcol < 0 || end < column.tbcol || end > table.row_bytes || end > limits::samples) {
            fail("{}: the columns of its {} table are damaged", file.name(), extension);
        }
        // A negative type is an array kept elsewhere, which PSRFITS never has.
        if (column.tdatatype < 0) continue;
        table.columns[column.ttype] = {column.tbcol, end - column.tbcol, cell_type(column.tdatatype), column.tscale,
                                       column.tzero};
    }
    return table;
}

}  // namespace skymill
