#pragma once

#include <optional>
#include <string_view>

#include "core/attributes.h"
#include "core/axis.h"
#include "core/observation.h"
#include "core/processing.h"

namespace skymill {

enum class Element { float32, float64, complex64, complex128, int32 };

Count element_bytes(Element element);
std::string_view element_name(Element element);
bool is_complex(Element element);
bool is_double(Element element);
Element make_element(bool complex, bool double_precision);

/// An array that flows through a pipeline in blocks of rows.
struct StreamInfo {
    Element element = Element::float32;
    /// Slowest first, as in the result file.
    std::vector<Axis> axes;
    /// Whether `axes[0]`, normally `time`, counts the rows. If not, the whole array is one row.
    bool streamed = true;
    std::string unit;
    Observation observation;
    /// Only written beside the output, for its readers. No stage may steer by them: that is what `processing` is for.
    Attributes attributes;
    /// Set where the values are indices into this axis; the result then also holds the coordinate of each.
    std::optional<Axis> indexes;
    Processing processing;

    Count rows() const { return streamed ? axes[0].length : 1; }
    /// Elements in one row.
    Count row_size() const;
    Count row_bytes() const { return row_size() * element_bytes(element); }

    /// The position of the axis in `axes`, or -1.
    int find(std::string_view name) const;
    bool has(std::string_view name) const { return find(name) >= 0; }
    /// Throws UsageError, naming the axes that there are, if there is no such axis.
    const Axis& axis(std::string_view name) const;
    Axis& axis(std::string_view name);
    bool is_row_axis(std::string_view name) const { return streamed && axes[0].name == name; }
    /// The names of the axes within a row.
    std::vector<std::string> inner_axes() const;

    /// A row seen as [outer][length][inner] around one of its axes.
    struct Split {
        Count outer = 1;
        Count length = 1;
        Count inner = 1;
    };
    /// An axis that the row lacks counts as an outermost one of length 1.
    Split split(std::string_view name) const;
};

}  // namespace skymill
