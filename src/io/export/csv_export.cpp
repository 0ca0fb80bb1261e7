#include "core/error.h"
#include "io/export/exporter.h"
#include "io/result/csv.h"

namespace skymill {

void export_csv(const Table& table, const Destination& destination) {
    if (table.columns.empty()) fail("it holds only arrays, and no columns");
    std::string text;
    const auto add_line = [&](const auto& cell) {
        for (const Column& column : table.columns) text += cell(column) + ',';
        text.back() = '\n';
    };
    add_line([](const Column& column) { return csv_text(column.name); });
    for (Count row = 0; row < table.rows(); ++row) {
        add_line([&](const Column& column) { return csv_cell(column, row); });
    }
    destination.write_text(destination.part + ".csv", text);
}

}  // namespace skymill
