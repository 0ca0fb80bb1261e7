#include "report/sheets/field.h"

#include <complex>

#include "core/error.h"
#include "core/text.h"
#include "report/plot/levels.h"
#include "report/plot/words.h"
#include "report/sheets/reading.h"

namespace skymill::report {
namespace {

constexpr Count piece_values = Count{1} << 20;

Box box_at(const Position& at) {
    Box box;
    for (const Count index : at) box.push_back({index, 1});
    return box;
}

template <typename Real>
std::vector<double> magnitudes(const ResultReader& reader, const Field& field, const Box& box) {
    std::vector<std::complex<Real>> stored(box_size(box));
    in_turn([&] { reader.read(field.group, field.name, box, std::as_writable_bytes(std::span(stored))); });
    std::vector<double> values(stored.size());
    std::ranges::transform(stored, values.begin(), [](std::complex<double> value) { return std::abs(value); });
    return values;
}

std::string entry_name(const Axis& axis, Count index) {
    if (!axis.labels.empty()) return axis.name + " " + axis.labels[index];
    const std::string unit = axis.unit.empty() ? "" : ' ' + plot::unit_text(axis.unit);
    return fmt::format("{} {:.12g}{}", axis.name, axis.at(index), unit);
}

/// The axis's labels, or none if they are too long for ticks. The ticks then show indices.
std::vector<std::string> tick_names(const Axis& axis) {
    constexpr std::size_t longest = 8;
    const bool fit = std::ranges::all_of(axis.labels, [](const std::string& label) { return label.size() <= longest; });
    return fit ? axis.labels : std::vector<std::string>{};
}

std::string display_name(const Axis& axis) {
    if (axis.unit == "MHz" && (axis.name == "channel" || axis.name == "subband")) return "Frequency";
    if (axis.unit == "Hz" && axis.name == "bin") return "Fourier frequency";
    if (axis.name == "time" && axis.unit.empty()) return "Sample";
    if (axis.name == "subint") return "Time";
    if (axis.name == "pol") return "Polarisation";
    if (axis.name == "dm" || axis.name == "mjd") return axis.name == "dm" ? "DM" : "MJD";
    return plot::capitalised(axis.name);
}

}  // namespace

Field Field::of_table(const std::string& group, const Table& table, const std::string& name) {
    const Array* array = table.array(name);
    if (array == nullptr) fail("/{} has no array '{}'", group, name);
    return {
        group, name, {Element::float32, array->axes, false, array->unit, table.observation, table.attributes}, true};
}

Count Field::size() const {
    Count values = 1;
    for (const Axis& each : info.axes) values *= each.length;
    return values;
}

std::vector<int> Field::long_axes() const {
    std::vector<int> places;
    for (int place = 0; place < std::ssize(info.axes); ++place) {
        if (axis(place).length > 1) places.push_back(place);
    }
    return places;
}

std::string Field::quantity() const {
    const std::string own = name == "data" ? "Value" : name;
    return is_complex(info.element) ? "|" + own + "|" : own;
}

Position Field::row(Count index) const {
    Position at(info.axes.size());
    at.at(0) = index;
    return at;
}

std::vector<double> Field::read(const ResultReader& reader, const Box& box) const {
    if (in_table) return in_turn([&] { return reader.array_values(group, name, box); });
    if (!is_complex(info.element)) return in_turn([&] { return reader.values(group, name, box); });
    return is_double(info.element) ? magnitudes<double>(reader, *this, box) : magnitudes<float>(reader, *this, box);
}

std::vector<double> Field::line(const ResultReader& reader, const Position& at, int along) const {
    Box box = box_at(at);
    box[along] = {0, axis(along).length};
    return read(reader, box);
}

plot::Curve Field::curve(const ResultReader& reader, const Position& at, int along, double width) const {
    plot::Envelope envelope(axis(along), static_cast<Count>(width));
    Box box = box_at(at);
    for (Count first = 0; first < axis(along).length; first += piece_values) {
        box[along] = overlap({first, piece_values}, {0, axis(along).length});
        envelope.add(first, read(reader, box));
    }
    return envelope.curve();
}

void Field::for_each_piece(const ResultReader& reader, const Position& at, int x, int y,
                           const std::function<void(Range, Range, std::span<const double>)>& take) const {
    const auto [slow, fast] = std::minmax(x, y);
    const Count fast_step = std::clamp<Count>(axis(fast).length, 1, piece_values);
    const Count slow_step = piece_values / fast_step;
    Box box = box_at(at);
    for (Count i = 0; i < axis(slow).length; i += slow_step) {
        for (Count j = 0; j < axis(fast).length; j += fast_step) {
            box[slow] = overlap({i, slow_step}, {0, axis(slow).length});
            box[fast] = overlap({j, fast_step}, {0, axis(fast).length});
            take(box[x], box[y], read(reader, box));
        }
    }
}

plot::GridBuilder Field::grid(const ResultReader& reader, const Position& at, int x, int y, Count columns,
                              Count rows) const {
    plot::GridBuilder builder(cells_of(axis(x), columns), cells_of(axis(y), rows));
    for_each_piece(reader, at, x, y, [&](Range xs, Range ys, auto values) { builder.add(xs, ys, values, x < y); });
    return builder;
}

Count choice_count(const Field& field, const std::vector<int>& shown) {
    Count count = field.size();
    for (const int place : shown) count /= field.axis(place).length;
    return count;
}

Choice choice(const Field& field, const std::vector<int>& shown, Count index) {
    Position at(field.info.axes.size());
    std::vector<std::string> names;
    for (int place = static_cast<int>(at.size()) - 1; place >= 0; --place) {
        const Axis& axis = field.axis(place);
        if (axis.length == 1 || std::ranges::count(shown, place) > 0) continue;
        at[place] = index % axis.length;
        index /= axis.length;
        names.insert(names.begin(), entry_name(axis, at[place]));
    }
    return {at, joined(names)};
}

plot::Scale scale_of(const Axis& axis) {
    plot::Scale scale{display_name(axis), axis.unit, plot::extent(axis.values)};
    if (axis.length > 0) {
        scale.range.include(axis.at(0));
        scale.range.include(axis.at(axis.length - 1));
    }
    const bool counts =
        axis.values.empty() ? axis.step >= 1 : scale.range.width() >= static_cast<double>(axis.length - 1);
    scale.whole_numbers = axis.unit.empty() && counts;
    if (axis.values.empty() && axis.origin == 0 && axis.step == 1) scale.names = tick_names(axis);
    return scale;
}

plot::Scale scale_of(const Axis& axis, const plot::Cells& cells) {
    plot::Scale scale = scale_of(axis);
    scale.range = cells.covered();
    if (!cells.by_index()) return scale;
    scale.whole_numbers = true;
    scale.names = tick_names(axis);
    if (!axis.labels.empty()) scale.unit.clear();
    for (Count i = 0; axis.labels.empty() && i < axis.length; ++i)
        scale.names.push_back(fmt::format("{:.7g}", axis.at(i)));
    return scale;
}

plot::Cells cells_of(const Axis& axis, Count most) {
    if (axis.name != "time" || !axis.values.empty()) return {axis, most};
    Axis middles = axis;
    middles.origin += axis.step / 2;
    return {middles, most};
}

double number_in(const Attributes& attributes, const std::string& name) {
    return find_number(attributes, name).value_or(plot::missing);
}

bool has_array(const Table& table, std::string_view name, std::size_t axes) {
    const Array* array = table.array(name);
    return array != nullptr && array->axes.size() == axes &&
           std::ranges::count(array->axes.begin() + 1, array->axes.end(), 0, &Axis::length) == 0;
}

const Field* field_named(const std::vector<Field>& fields, std::string_view name) {
    const auto found = std::ranges::find(fields, name, &Field::name);
    return found == fields.end() ? nullptr : &*found;
}

double cell_in(const Table& table, std::string_view column, Count row) {
    return table.has(column) && row < table.rows() ? table.column(column)[row] : plot::missing;
}

}  // namespace skymill::report
