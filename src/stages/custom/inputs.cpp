#include "stages/custom/inputs.h"

#include <cmath>

#include "stages/custom/expression.h"

namespace skymill {
namespace {

constexpr std::string_view name_rule = "must be made of the letters a to z, digits and '_', with no digit first";

}  // namespace

std::vector<std::string> input_names(const StageContext& context, std::vector<std::string> defaults) {
    const Setting& given = context.parameters.setting("inputs");
    const std::size_t count = context.inputs.size();
    if (!given.given()) {
        if (count > defaults.size()) fail<UsageError>("name its {} inputs, as in 'inputs: [a, b, c, d]'", count);
        defaults.resize(count);
        return defaults;
    }
    std::vector<std::string> names = context.parameters.names("inputs");
    if (names.size() != count) given.reject(fmt::format("it has {} names, and 'from' has {}", names.size(), count));
    for (const std::string& name : names) {
        if (!is_identifier(name)) given.reject(fmt::format("'{}' {}", name, name_rule));
    }
    return names;
}

void check_identifier_key(const Setting& value) {
    if (!is_identifier(value.key)) value.reject(fmt::format("a name {}", name_rule));
}

Count rows_spanned(const Axis& fine, const Axis& coarse) {
    if (fine.name != coarse.name || fine.unit != coarse.unit) return 0;
    if (!fine.values.empty() || !coarse.values.empty()) return fine.values == coarse.values ? 1 : 0;
    const double ratio = coarse.step / fine.step;
    const double whole = std::round(ratio);
    const double shift = (coarse.origin - fine.origin) / fine.step;
    return whole >= 1 && std::abs(ratio - whole) < 1e-12 * whole && std::abs(shift) < 1e-3 ? std::llround(whole) : 0;
}

std::string describe_rows(const Axis& axis) {
    return fmt::format("{0} from {1:g}{3}{4} every {2:g}{3}{4}", axis.name, axis.at(0), axis.step,
                       axis.unit.empty() ? "" : " ", axis.unit);
}

void check_coordinates_known(const Axis& axis) {
    if (!axis.unit.empty() || (axis.name != "time" && axis.name != "channel")) return;
    fail("the coordinates of '{}' are not known; give {}", axis.name,
         axis.name == "time" ? "input.tsamp" : "input.fch1 and input.foff");
}

Buffer real_table(Device& device, const std::vector<double>& values, bool double_precision) {
    return double_precision ? device.constant(values)
                            : device.constant(std::vector<float>(values.begin(), values.end()));
}

std::vector<double> coordinates_of(const Axis& axis, Range range) {
    std::vector<double> values(range.count);
    for (Count i = 0; i < range.count; ++i) {
        const Count index = range.first + i;
        values[i] = index >= 0 ? axis.at(index) : axis.at(0) + axis.step * static_cast<double>(index);
    }
    return values;
}

std::string opencl_type(Element element) {
    if (element == Element::int32) return "int";
    return std::string(is_double(element) ? "double" : "float") + (is_complex(element) ? "2" : "");
}

}  // namespace skymill
