#pragma once

#include "core/stream_info.h"
#include "core/table.h"
#include "io/hdf5.h"

/// What the writer and the reader of result files agree on.
namespace skymill::layout {

/// The root attribute `format_name`.
inline constexpr const char* format_name = "skymill result";
/// The dimension of a table's columns.
inline constexpr const char* row_axis = "row";

inline std::string labels_of(const std::string& scale) {
    return scale + "_label";
}

/// Complex numbers are the compound {r, i}, which h5py reads as complex.
hdf5::Handle element_type(Element element, std::string_view attempt);

/// `attributes` and `observation` as the attributes of one group.
Attributes with_observation(Attributes attributes, const Observation& observation);
/// Removes from `attributes` what `with_observation` added.
Observation take_observation(Attributes& attributes);

/// The attributes of a table's group that say what it is.
Attributes type_attributes(const TableType& type);
/// Removes those from `attributes`. There are none in the results of skymill 0.1.
std::optional<TableType> take_type(Attributes& attributes);

}  // namespace skymill::layout
