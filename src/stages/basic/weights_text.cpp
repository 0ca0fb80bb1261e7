#include "stages/basic/weights_text.h"

#include <algorithm>
#include <limits>

#include "core/error.h"
#include "core/quantity.h"
#include "core/text.h"
#include "stages/setting.h"

namespace skymill {
namespace {

/// Where the imaginary part of "1e-3-2j" starts.
std::size_t imaginary_start(const std::string& text) {
    for (std::size_t i = text.size() - 1; i > 0; --i) {
        if ((text[i] == '+' || text[i] == '-') && text[i - 1] != 'e') return i;
    }
    return 0;
}

std::complex<double> parse_complex(std::string_view written) {
    std::string text = lower_case(trimmed(written));
    // A spreadsheet may put a negative number in brackets, so only those of Python's complex numbers are taken off.
    if (text.starts_with('(') && text.ends_with("j)")) text = text.substr(1, text.size() - 2);
    if (!text.ends_with('j') && !text.ends_with('i')) return parse_number(text);
    const std::size_t start = imaginary_start(text);
    std::string imaginary = text.substr(start, text.size() - 1 - start);
    if (imaginary.size() > 1 && imaginary[1] == ' ') imaginary.erase(1, 1);
    if (imaginary.empty() || imaginary == "+" || imaginary == "-") imaginary += '1';
    return {start == 0 ? 0 : parse_number(trimmed(text.substr(0, start))), parse_number(imaginary)};
}

constexpr std::string_view decimal_digits = "0123456789";

struct WeightLine {
    Count number = 0;
    std::string_view text;
    std::vector<std::string> cells;
};

/// Whether the '#' at `at` starts a spreadsheet's error, such as #DIV/0!, #N/A or ####, in any language: a word with no
/// small letters that has an error's punctuation or stands as a cell of its own.
bool starts_error_cell(std::string_view line, std::size_t at) {
    const std::size_t end = std::min(line.find_first_of(",;\t \"", at), line.size());
    const std::string_view word = line.substr(at + 1, end - at - 1);
    if (word.empty() || std::ranges::any_of(word, [](char letter) { return letter >= 'a' && letter <= 'z'; }))
        return false;
    if (word[0] != '#' && static_cast<unsigned char>(word[0]) < 'A') return false;
    const auto divides = [&](std::size_t place) { return place < line.size() && line[place] != ' '; };
    return word.find_first_of("!?/") != std::string_view::npos || divides(end) || (at > 0 && divides(at - 1));
}

std::string_view without_comment(std::string_view line, const std::string& path, Count number) {
    const std::size_t at = line.find('#');
    if (at == std::string_view::npos) return line;
    if (starts_error_cell(line, at)) {
        fail<PipelineError>(
            "{}:{}: '{:.40}' is a spreadsheet's error, not a weight; mend that cell. A comment starts with '# '", path,
            number, line.substr(at, line.find_first_of(",;\t \"", at) - at));
    }
    // A spreadsheet quotes a comment that holds a comma.
    const bool quoted = std::ranges::count(line.substr(0, at), '"') % 2 == 1 && line[at - 1] == '"';
    return line.substr(0, quoted ? at - 1 : at);
}

/// The lines that hold anything but separators, less their comments and Excel's "sep=;".
std::vector<WeightLine> weight_lines(std::string_view text, const std::string& path) {
    std::vector<WeightLine> lines;
    for (Count number = 1; !text.empty(); ++number) {
        std::string_view line = text.substr(0, text.find_first_of("\r\n"));
        text.remove_prefix(line.size());
        text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
        if (number == 1 && line.starts_with("sep=")) continue;
        line = without_comment(line, path, number);
        if (line.find_first_not_of(",;\t \"") != std::string_view::npos) lines.push_back({number, line});
    }
    return lines;
}

/// What parts the cells of the whole file; a space stands for any run of blanks. A comma inside quotes is a decimal
/// mark, and so is one between digits in a file with semicolons or tabs.
char cell_separator(const std::vector<WeightLine>& lines) {
    bool tab = false;
    bool comma = false;
    bool comma_outside_number = false;
    for (const WeightLine& line : lines) {
        const auto is_digit_at = [&](std::size_t at) {
            return at < line.text.size() && decimal_digits.find(line.text[at]) != std::string_view::npos;
        };
        bool quoted = false;
        for (std::size_t at = 0; at < line.text.size(); ++at) {
            const char letter = line.text[at];
            quoted = quoted != (letter == '"');
            if (quoted) continue;
            if (letter == ';') return ';';
            tab = tab || (letter == '\t' && is_digit_at(at - 1));
            comma = comma || letter == ',';
            comma_outside_number =
                comma_outside_number || (letter == ',' && !(is_digit_at(at - 1) && is_digit_at(at + 1)));
        }
    }
    if (comma) return tab && !comma_outside_number ? '\t' : ',';
    // Tabs alone keep the place of an empty cell, as a spreadsheet means them to.
    const auto has_space = [](const WeightLine& line) {
        return trimmed(line.text).find(' ') != std::string_view::npos;
    };
    return std::ranges::any_of(lines, has_space) ? ' ' : '\t';
}

/// Without their quotes, and without the empty ones at the end.
std::vector<std::string> split_cells(std::string_view line, char separator) {
    std::vector<std::string> cells(1);
    bool quoted = false;
    for (const char letter : line) {
        if (letter == '"') {
            quoted = !quoted;
        } else if (quoted || (letter != separator && (separator != ' ' || letter != '\t'))) {
            cells.back() += letter;
        } else if (separator != ' ' || !cells.back().empty()) {
            cells.emplace_back();
        }
    }
    for (std::string& cell : cells) cell = std::string(trimmed(cell));
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    return cells;
}

/// A table need not start in a sheet's first column, and tabs may be doubled to line columns up.
void drop_empty_columns(std::vector<WeightLine>& lines) {
    std::vector<bool> used;
    for (const WeightLine& line : lines) {
        used.resize(std::max(used.size(), line.cells.size()));
        for (std::size_t i = 0; i < line.cells.size(); ++i) used[i] = used[i] || !line.cells[i].empty();
    }
    for (WeightLine& line : lines) {
        std::vector<std::string> kept;
        for (std::size_t i = 0; i < line.cells.size(); ++i) {
            if (used[i]) kept.push_back(std::move(line.cells[i]));
        }
        line.cells = std::move(kept);
    }
}

/// Whether `cell` is like "1,250", where `mark` may as well part thousands.
bool may_be_thousands(std::string_view cell, char mark) {
    if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
    const std::size_t at = cell.find_first_not_of(decimal_digits);
    return at >= 1 && at <= 3 && cell[0] != '0' && cell[at] == mark && cell.size() == at + 4 &&
           cell.find_last_not_of(decimal_digits) == at;
}

/// Refuses a file that leaves in doubt what `mark` means: one that has the `other` decimal mark too, or whose every
/// `mark` could part thousands.
void check_decimal_mark(const std::vector<WeightLine>& lines, char mark, char other, const std::string& path) {
    std::string first;
    bool settled = false;
    bool mixed = false;
    for (const WeightLine& line : lines) {
        for (const std::string& cell : line.cells) {
            if (cell.find_first_not_of("0123456789+-.,eEij() ") != std::string::npos) continue;
            mixed = mixed || cell.find(other) != std::string::npos;
            if (cell.find(mark) == std::string::npos) continue;
            if (first.empty()) first = fmt::format("{}:{}: in '{:.40}'", path, line.number, cell);
            settled = settled || !may_be_thousands(cell, mark);
        }
    }
    if (first.empty() || (settled && !mixed)) return;
    fail<PipelineError>(
        "{}, '{}' may or may not be a decimal mark{}; save the file with commas between cells, decimal points, and no "
        "marks between thousands",
        first, mark, mixed ? fmt::format(", since the file has '{}' in numbers too", other) : "");
}

WeightRow weights_on_line(const WeightLine& line, const std::string& place) {
    WeightRow row;
    for (std::string cell : line.cells) {
        if (cell.empty()) fail<PipelineError>("{}: weight {} is empty; write 0 for none", place, row.size() + 1);
        std::ranges::replace(cell, ',', '.');
        try {
            row.push_back(parse_weight(cell));
        } catch (const UsageError& error) {
            fail<PipelineError>("{}: {}{}", place, error.what(),
                                row.empty() ? ". A title or heading starts with '# '" : "");
        }
    }
    return row;
}

}  // namespace

std::complex<double> parse_weight(std::string_view text) {
    std::complex<double> weight;
    try {
        weight = parse_complex(text);
    } catch (const UsageError&) {
        fail<UsageError>("'{:.40}' is not a weight; write a number such as 0.5, or 0.5-1j", text);
    }
    if (std::abs(weight) > std::numeric_limits<float>::max()) fail<UsageError>("the weight {} is too large", text);
    return weight;
}

void add_weight_row(std::vector<WeightRow>& rows, WeightRow row, const std::string& place) {
    if (row.empty()) fail<PipelineError>("{}: a row of weights is empty", place);
    if (!rows.empty() && row.size() != rows[0].size()) {
        fail<PipelineError>("{}: this row has {} weights, but the first has {}", place, row.size(), rows[0].size());
    }
    rows.push_back(std::move(row));
}

std::vector<WeightRow> parse_weights_text(std::string_view text, const std::string& path) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    if (text.find('\0') != std::string_view::npos) {
        fail<PipelineError>("{}: weights must be plain UTF-8 text; save them as CSV, or with numpy.savetxt", path);
    }
    std::vector<WeightLine> lines = weight_lines(text, path);
    const char separator = cell_separator(lines);
    for (WeightLine& line : lines) line.cells = split_cells(line.text, separator);
    drop_empty_columns(lines);
    check_decimal_mark(lines, ',', '.', path);
    // Semicolons come from the countries where a point may part thousands.
    if (separator == ';') check_decimal_mark(lines, '.', ',', path);
    std::vector<WeightRow> rows;
    for (const WeightLine& line : lines) {
        const std::string place = fmt::format("{}:{}", path, line.number);
        add_weight_row(rows, weights_on_line(line, place), place);
    }
    return rows;
}

}  // namespace skymill
