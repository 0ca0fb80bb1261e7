#include "core/error.h"
#include "io/export/exporter.h"
#include "io/keep/publication.h"
#include "io/result/csv.h"

namespace skymill {
namespace {

std::string csv_lines(const Table& table, bool with_names) {
    if (table.columns.empty()) fail("it holds only arrays, and no columns");
    std::string text;
    const auto add_line = [&](const auto& cell) {
        for (const Column& column : table.columns) text += cell(column) + ',';
        text.back() = '\n';
    };
    if (with_names) add_line([](const Column& column) { return csv_text(column.name); });
    for (Count row = 0; row < table.rows(); ++row) {
        add_line([&](const Column& column) { return csv_cell(column, row); });
    }
    return text;
}

}  // namespace

void export_csv(const Table& table, const Destination& destination) {
    const std::string ending = destination.part + ".csv";
    const std::string text = csv_lines(table, true);
    if (destination.has_rows) return destination.files->rewrite_export(destination.stem + ending, text);
    destination.write_text(ending, text);
}

void append_csv(const Table& rows, const Destination& destination) {
    const std::string ending = destination.part + ".csv";
    const std::string text = csv_lines(rows, !destination.has_rows);
    File file = destination.has_rows ? destination.reopen(ending) : destination.add(ending);
    file.write_at(file.size(), std::as_bytes(std::span(text)));
    file.close();
}

}  // namespace skymill
