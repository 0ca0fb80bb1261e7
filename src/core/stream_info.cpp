#include "core/stream_info.h"

#include <array>
#include <utility>

#include "core/error.h"

namespace skymill {

Count element_bytes(Element element) {
    return Count{is_double(element) ? 8 : 4} * (is_complex(element) ? 2 : 1);
}

std::string_view element_name(Element element) {
    constexpr std::array names{"float32", "float64", "complex64", "complex128", "int32"};
    return names.at(static_cast<std::size_t>(element));
}

bool is_complex(Element element) {
    return element == Element::complex64 || element == Element::complex128;
}

bool is_double(Element element) {
    return element == Element::float64 || element == Element::complex128;
}

Element make_element(bool complex, bool double_precision) {
    if (complex) return double_precision ? Element::complex128 : Element::complex64;
    return double_precision ? Element::float64 : Element::float32;
}

Count StreamInfo::row_size() const {
    return split("").inner;
}

int StreamInfo::find(std::string_view name) const {
    const auto found = std::ranges::find(axes, name, &Axis::name);
    return found == axes.end() ? -1 : static_cast<int>(found - axes.begin());
}

const Axis& StreamInfo::axis(std::string_view name) const {
    if (!has(name)) fail<UsageError>("the input has no axis '{}'; its shape is {}", name, describe_shape(axes));
    return axes[find(name)];
}

Axis& StreamInfo::axis(std::string_view name) {
    return const_cast<Axis&>(std::as_const(*this).axis(name));
}

std::vector<std::string> StreamInfo::inner_axes() const {
    std::vector<std::string> names;
    for (std::size_t i = streamed ? 1 : 0; i < axes.size(); ++i) names.push_back(axes[i].name);
    return names;
}

StreamInfo::Split StreamInfo::split(std::string_view name) const {
    Split result;
    const int position = find(name);
    for (int i = streamed ? 1 : 0; i < std::ssize(axes); ++i) {
        (i < position ? result.outer : i == position ? result.length : result.inner) *= axes[i].length;
    }
    return result;
}

}  // namespace skymill
