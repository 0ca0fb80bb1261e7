#include "io/result/result_group.h"

#include <hdf5_hl.h>

#include <cmath>

#include "core/error.h"
#include "io/result/layout.h"

namespace skymill {
namespace {

using hdf5::check;
using hdf5::DatasetWriter;
using hdf5::Handle;

constexpr Count piece_length = 65536;

bool is_whole(double value) {
    return std::abs(value) < 0x1p62 && value == std::floor(value);
}

bool counts_things(const Axis& axis) {
    if (!axis.unit.empty()) return false;
    return axis.values.empty() ? is_whole(axis.origin) && is_whole(axis.step)
                               : std::ranges::all_of(axis.values, is_whole);
}

hid_t number_type(bool whole) {
    return whole ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE;
}

template <typename Number>
void write_in_pieces(DatasetWriter& dataset, const Axis& numbers, Range range) {
    std::vector<Number> piece;
    for (Count first = range.first; first < range.end(); first += piece_length) {
        piece.resize(std::min(piece_length, range.end() - first));
        for (Count i = 0; i < std::ssize(piece); ++i) piece[i] = static_cast<Number>(numbers.at(first + i));
        dataset.write({{first, std::ssize(piece)}}, std::as_bytes(std::span(piece)));
    }
}

void write_numbers(DatasetWriter& dataset, bool whole, const Axis& numbers, Range range) {
    if (whole) return write_in_pieces<Count>(dataset, numbers, range);
    write_in_pieces<double>(dataset, numbers, range);
}

bool same_coordinates(const Axis& a, const Axis& b) {
    if (a.length != b.length || a.unit != b.unit || a.labels != b.labels) return false;
    if (a.values.empty() && b.values.empty()) return a.origin == b.origin && (a.step == b.step || a.length == 1);
    return a.coordinates() == b.coordinates();
}

}  // namespace

ResultGroup::ResultGroup(const hdf5::Output& output, hid_t parent, const std::string& name)
    : output_(output),
      attempt_(fmt::format("{}: output '{}'", output.attempt(), name)),
      group_(H5Gcreate2(parent, name.c_str(), H5P_DEFAULT,
                        hdf5::group_properties(H5P_GROUP_CREATE, output.is_live(), attempt_), H5P_DEFAULT),
             attempt_) {}

void ResultGroup::set_attributes(const Attributes& attributes) {
    Attributes changed;
    for (const auto& [name, value] : attributes) {
        const auto [entry, added] = attributes_.try_emplace(name, value);
        if (added || entry->second != value) changed[name] = entry->second = value;
    }
    if (!changed.empty()) hdf5::write_attributes(group_, changed, attempt_);
}

ResultGroup::Scale& ResultGroup::scale_of(const Axis& axis) {
    for (Scale& scale : scales_) {
        if (scale.axis.name != axis.name) continue;
        if (same_coordinates(scale.axis, axis)) return scale;
        fail("{} has two axes named '{}' with different coordinates", attempt_, axis.name);
    }
    const std::string name = has(axis.name) ? axis.name + "_axis" : axis.name;
    const bool whole = counts_things(axis);
    names_.insert(name);
    scales_.push_back({axis, name, whole, DatasetWriter(output_, group_, name, number_type(whole), {axis.length})});
    Scale& scale = scales_.back();
    check(H5DSset_scale(scale.dataset.id(), name.c_str()), attempt_);
    Attributes attributes{{"units", axis.unit}};
    if (name != axis.name) attributes["long_name"] = axis.name;
    if (axis.values.empty()) attributes.insert({{"origin", axis.origin}, {"step", axis.step}});
    scale.dataset.set_attributes(attributes);
    write_numbers(scale.dataset, whole, axis, {0, scale.dataset.rows()});
    if (!axis.labels.empty()) write_texts(layout::labels_of(name), axis.labels, scale);
    return scale;
}

Handle ResultGroup::write_texts(const std::string& name, const std::vector<std::string>& texts, const Scale& scale) {
    const Handle type = hdf5::text_type(attempt_);
    const Handle space = hdf5::make_space({std::ssize(texts)}, attempt_);
    const Handle creation(H5Pcreate(H5P_DATASET_CREATE), attempt_);
    check(H5Pset_obj_track_times(creation, false), attempt_);
    Handle dataset(H5Dcreate2(group_, name.c_str(), type, space, H5P_DEFAULT, creation, H5P_DEFAULT), attempt_);
    if (!texts.empty())
        check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, hdf5::c_strings(texts).data()), attempt_);
    attach(dataset, scale, 0);
    return dataset;
}

void ResultGroup::attach(hid_t dataset, const Scale& scale, std::size_t dimension) const {
    check(H5DSattach_scale(dataset, scale.dataset.id(), dimension), attempt_);
}

DatasetWriter& ResultGroup::add_dataset(const std::string& name, hid_t type, const std::vector<Axis>& axes,
                                        const std::string& unit, Count chunk_room) {
    names_.insert(name);
    std::vector<Count> shape;
    std::vector<Scale*> scales;
    for (const Axis& axis : axes) {
        shape.push_back(axis.length);
        scales.push_back(&scale_of(axis));
    }
    DatasetWriter& dataset = datasets_.emplace_back(output_, group_, name, type, shape, chunk_room);
    std::vector<std::string> dimensions;
    std::string labelled;
    for (Scale* scale : scales) {
        attach(dataset.id(), *scale, dimensions.size());
        scale->users.push_back(&dataset);
        dimensions.push_back(scale->name);
        if (!scale->axis.labels.empty()) labelled += (labelled.empty() ? "" : " ") + layout::labels_of(scale->name);
    }
    hdf5::label_dimensions(dataset.id(), dimensions, attempt_);
    if (!unit.empty()) dataset.set_attributes({{"units", unit}});
    // By the CF conventions, this makes xarray show the labels as coordinates.
    if (!labelled.empty()) dataset.set_attributes({{"coordinates", labelled}});
    output_.throw_if_failed();
    return dataset;
}

void ResultGroup::declare_table(const Table& table) {
    set_attributes(layout::type_attributes(table.type));
    // Columns and arrays keep their names; an axis that shares one gives way.
    for (const Column& column : table.columns) names_.insert(column.name);
    for (const Array& array : table.arrays) names_.insert(array.name);
}

void ResultGroup::add_table(const Table& table) {
    declare_table(table);
    const Axis rows{layout::row_axis, table.rows()};
    for (const Column& column : table.columns) {
        const Count cells = column.is_text ? std::ssize(column.texts) : std::ssize(column.values);
        if (cells != rows.length)
            fail("{}: column '{}' has {} rows, not {}", attempt_, column.name, cells, rows.length);
        if (column.is_text) {
            const Scale& scale = scale_of(rows);
            hdf5::label_dimensions(write_texts(column.name, column.texts, scale), {scale.name}, attempt_);
            continue;
        }
        const bool whole = column.integer && std::ranges::all_of(column.values, is_whole);
        write_numbers(add_dataset(column.name, number_type(whole), {rows}, column.unit), whole,
                      Axis{.values = column.values}, {0, rows.length});
    }
    for (const Array& array : table.arrays) {
        Box all;
        for (const Axis& axis : array.axes) all.push_back({0, axis.length});
        add_dataset(array.name, H5T_NATIVE_FLOAT, array.axes, array.unit)
            .write(all, std::as_bytes(std::span(array.values)));
    }
}

void ResultGroup::extend_axes() {
    for (Scale& scale : scales_) {
        if (!scale.dataset.grows()) continue;
        for (const DatasetWriter* user : scale.users) {
            write_numbers(scale.dataset, scale.whole_numbers, scale.axis, between(scale.dataset.rows(), user->rows()));
        }
    }
}

void ResultGroup::check_filled() const {
    for (const DatasetWriter& dataset : datasets_) dataset.check_filled();
}

}  // namespace skymill
