#include "report/sheets/tables.h"

#include <cmath>
#include <numeric>

#include "report/plot/levels.h"
#include "report/sheets/arrays.h"

namespace skymill::report {
namespace {

using namespace plot;

constexpr Count most_listed_rows = 100;
constexpr Count most_ranks = 256;
constexpr Count most_ranked_values = 100'000;
constexpr std::size_t most_plotted_columns = 6;
constexpr Count least_plotted_rows = 3;

bool varies(const Column& column) {
    // Whole numbers that are far apart name things rather than measure them.
    const double spread = extent(column.values).width();
    return spread > 0 && !(column.integer && spread > 1e12);
}

/// The columns whose values vary. Integers are mostly codes and indices, so they are plotted only if nothing else is.
std::vector<const Column*> columns_to_plot(const Table& table) {
    std::vector<const Column*> chosen;
    for (const bool integer : {false, true}) {
        for (const Column& column : std::span(table.columns).subspan(table.columns.size() > 1 ? 1 : 0)) {
            if (column.integer == integer && varies(column) && chosen.size() < most_plotted_columns)
                chosen.push_back(&column);
        }
        if (!chosen.empty()) break;
    }
    return chosen;
}

Figure columns_figure(const std::string& group, const Table& table) {
    Axis across{"row", table.rows()};
    const Column& first = table.columns.at(0);
    if (table.columns.size() > 1 && varies(first))
        across = {.name = first.name, .length = table.rows(), .unit = first.unit, .values = first.values};
    const std::vector<const Column*> columns = columns_to_plot(table);
    const double height = columns.size() == 1 ? 260 : 110;
    std::vector<Panel> panels;
    for (const Column* column : columns) {
        Panel panel{wide_frame(figure_top + static_cast<double>(panels.size()) * (height + 16), height),
                    scale_of(across).padded(0.02, 0.02), line_scale(column->values, column->name, column->unit)};
        panel.x.labelled = column == columns.back();
        for (Count row = 0; row < table.rows(); ++row)
            panel.dots.push_back({across.at(row), column->values[row], 2, colours::blue.faded(0.7)});
        panel.thin_out_dots();
        panels.push_back(std::move(panel));
    }
    return figure_of(group, std::move(panels));
}

}  // namespace

void add_listing(Contents& contents, const std::string& group, Table table) {
    if (table.rows() == 0) return;
    const Count all_rows = table.rows();
    std::vector<Count> listed(std::min(all_rows, most_listed_rows));
    std::iota(listed.begin(), listed.end(), 0);
    table.keep_rows(listed);
    contents.listings.push_back({group, std::move(table), all_rows});
}

void add_table(Contents& contents, const ResultReader& reader, const std::string& group, const Table& outline) {
    add_listing(contents, group, outline);
    if (outline.rows() >= least_plotted_rows && !columns_to_plot(outline).empty()) {
        contents.sheets.push_back(
            {.topic = group + " columns",
             .values = outline.rows() * std::ssize(outline.columns),
             .make = [group](const ResultReader& result) { return columns_figure(group, result.columns(group)); }});
    }
    std::vector<Field> fields;
    fields.reserve(outline.arrays.size());
    for (const Array& array : outline.arrays) fields.push_back(Field::of_table(group, outline, array.name));
    add_arrays(contents, reader, std::move(fields));
}

bool is_short_ranking(const std::vector<Field>& fields) {
    const Field* data = field_named(fields, "data");
    const Field* index = field_named(fields, "index");
    return data != nullptr && index != nullptr && index->info.indexes && data->info.has("rank") && data->size() > 0 &&
           data->info.axes == index->info.axes && data->info.axis("rank").length <= most_ranks &&
           data->size() <= most_ranked_values;
}

void add_ranking(Contents& contents, const ResultReader& reader, const std::vector<Field>& fields) {
    const Field& data = *field_named(fields, "data");
    const Axis sorted = field_named(fields, "index")->info.indexes.value_or(Axis{});
    Table table;
    Count inner = data.size();
    for (const Axis& axis : data.info.axes) {
        inner /= axis.length;
        if (axis.length == 1) continue;
        Column& column = table.columns.emplace_back(Column{axis.name, axis.unit});
        for (Count i = 0; i < data.size(); ++i) column.values.push_back(axis.at(i / inner % axis.length));
    }
    const std::vector<double> coordinates = reader.values(data.group, "coordinate");
    table.columns.push_back({sorted.unit == "Hz" ? "frequency" : sorted.name, sorted.unit, coordinates});
    table.columns.back().values.resize(data.size(), missing);
    if (sorted.unit == "Hz") {
        Column period{"period", "s", table.columns.back().values};
        for (double& value : period.values) value = value == 0 ? missing : 1 / std::abs(value);
        table.columns.push_back(std::move(period));
    }
    const std::vector<double> values = reader.values(data.group);
    table.columns.push_back({"value", data.info.unit, values});

    // The best of all beams come first, in the direction of the sort.
    const Count rank_stride = StreamInfo{.axes = data.info.axes, .streamed = false}.split("rank").inner;
    const double direction = values[0] < values[(data.info.axis("rank").length - 1) * rank_stride] ? 1 : -1;
    std::vector<Count> order(values.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {},
                             [&](Count i) { return std::isnan(values[i]) ? HUGE_VAL : direction * values[i]; });
    table.keep_rows(order);
    add_listing(contents, data.group, std::move(table));
}

}  // namespace skymill::report
