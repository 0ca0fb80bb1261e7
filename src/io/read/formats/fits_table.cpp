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

constexpr Count block_bytes = 2880;
constexpr int most_units = 100;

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

/// The cards that give a unit's size have fixed places, from the second on.
void check_sizes(std::string_view cards, bool is_image, const std::string& place) {
    struct Size {
        std::string key;
        Count least;
        Count most;
    };
    const std::vector<Size> of_image{{"BITPIX", -64, 64}, {"NAXIS", 0, 99}};
    const std::vector<Size> of_table{{"BITPIX", 8, 8},
                                     {"NAXIS", 2, 2},
                                     {"NAXIS1", 0, limits::samples},
                                     {"NAXIS2", 0, limits::samples},
                                     {"PCOUNT", 0, limits::samples},
                                     {"GCOUNT", 1, 1},
                                     {"TFIELDS", 0, 999}};
    for (const Size& size : is_image ? of_image : of_table) {
        cards.remove_prefix(std::min<std::size_t>(card_bytes, cards.size()));
        Attributes card;
        parse_cards(cards.substr(0, card_bytes), card);
        const Count* value = card.contains(size.key) ? std::get_if<Count>(&card.at(size.key)) : nullptr;
        if (value != nullptr && *value >= size.least && *value <= size.most) continue;
        fail("{}: this FITS header does not give {}, from {} to {}, in its place; it is damaged", place, size.key,
             size.least, size.most);
    }
}

/// The header that starts at byte `start`. CFITSIO allocates whatever a header asks for, so it is shown none that has
/// not passed here.
Attributes vetted_header(const File& file, Count start, const std::string& wanted) {
    const Count left = file.size() - start;
    if (start < 0 || left <= 0) fail("{}: it has no {} table; it is truncated or not PSRFITS", file.name(), wanted);
    Attributes fields;
    std::string cards;
    for (Count size = 4 * block_bytes; !parse_cards(cards, fields); size *= 4) {
        if (std::ssize(cards) == std::min(left, limits::header_bytes)) {
            fail(
                "{}: byte {}: a header before the {} table does not end within the file and the limit of {}; it is "
                "truncated or damaged",
                file.name(), start, wanted, format_bytes(limits::header_bytes));
        }
        cards.resize(std::min({size, left, limits::header_bytes}));
        file.read_at(start, std::as_writable_bytes(std::span(cards)));
    }
    check_sizes(cards, start == 0 || Header(fields, file.name()).text("XTENSION") == "IMAGE",
                fmt::format("{}: byte {}", file.name(), start));
    if (fields.contains("ZIMAGE")) fail("{}: it is compressed; unpack it with funpack", file.name());
    return fields;
}

/// Moves to the binary table `extension`; notes where its data start, and adds its header to `table`.
void move_to_table(fitsfile* fits, const File& file, const std::string& extension, FitsTable& table) {
    for (int unit = 0; unit < most_units; ++unit) {
        LONGLONG next = 0;
        int status = 0;
        check_fits(fits_get_hduaddrll(fits, nullptr, nullptr, &next, &status), file, "find a header");
        Attributes fields = vetted_header(file, next, extension);
        int kind = 0;
        check_fits(fits_movrel_hdu(fits, 1, &kind, &status), file, "find its " + extension + " table");
        if (kind != BINARY_TBL || lower_case(Header(fields, file.name()).text("EXTNAME")) != lower_case(extension))
            continue;
        fields.merge(table.header);
        table.header = std::move(fields);
        table.offset = fits->Fptr->datastart;
        return;
    }
    fail("{}: none of its first {} units is a {} table; it is not PSRFITS", file.name(), most_units, extension);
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
    FitsTable table{vetted_header(file, 0, extension)};
    int status = 0;
    fitsfile* opened = nullptr;
    check_fits(fits_open_diskfile(&opened, path.c_str(), READONLY, &status), file, "open it as FITS");
    const std::unique_ptr<fitsfile, CloseFits> fits(opened);
    move_to_table(opened, file, extension, table);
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
