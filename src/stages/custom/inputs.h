#pragma once

#include "stages/stage.h"

namespace skymill {

/// As many as the arguments of any device's kernels leave room for.
inline constexpr std::size_t most_custom_inputs = 8;

/// What the stage's code calls each entry of `from`: its parameter `inputs`, or else the first of `defaults`.
std::vector<std::string> input_names(const StageContext& context, std::vector<std::string> defaults);

/// Throws PipelineError unless the key of `value` can be a name in a formula or a kernel.
void check_identifier_key(const Setting& value);

/// How many rows of `fine` each row of `coarse` spans, if they start together and that is a whole number; else 0.
Count rows_spanned(const Axis& fine, const Axis& coarse);

/// "time from 0 s every 0.001 s"
std::string describe_rows(const Axis& axis);

/// Throws Error where the recording does not say when or at what frequency its samples were taken.
void check_coordinates_known(const Axis& axis);

/// `values` on the device as floats or doubles.
Buffer real_table(Device& device, const std::vector<double>& values, bool double_precision);

/// The coordinates of `range`. Those before the axis starts continue its spacing.
std::vector<double> coordinates_of(const Axis& axis, Range range);

/// "float", "double2", "int"
std::string opencl_type(Element element);

}  // namespace skymill
