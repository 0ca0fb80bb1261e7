#pragma once

#include <string_view>

#include "core/attributes.h"
#include "core/axis.h"
#include "core/observation.h"

namespace skymill {

struct Column {
    std::string name;
    std::string unit;
    std::vector<double> values;
    bool integer = false;  ///< Stored and printed as whole numbers.
};

/// A small float32 array on the host, such as the cut-outs of the top candidates.
struct Array {
    std::string name;
    std::vector<Axis> axes;
    std::vector<float> values;
    std::string unit;
};

/// An output whose size is known only when the recording has been read: columns of equal length, arrays, or both.
/// Arrays that name the same axis give it the same coordinates.
struct Table {
    std::vector<Column> columns;
    std::vector<Array> arrays;
    Attributes attributes;
    Observation observation;
    /// What the user should be told about it. Each is shown, and stored in the result.
    std::vector<std::string> warnings;

    Count rows() const { return columns.empty() ? 0 : std::ssize(columns[0].values); }
    bool has(std::string_view name) const;
    /// Throws Error if there is no such column.
    const std::vector<double>& column(std::string_view name) const;
    /// One value for each column, in their order.
    void add_row(const std::vector<double>& values);
    /// Keeps the given rows, in the given order.
    void keep_rows(const std::vector<Count>& kept);
    /// Null if there is no such array.
    const Array* array(std::string_view name) const;
};

}  // namespace skymill
