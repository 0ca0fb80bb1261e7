#include "core/axis.h"

#include "core/text.h"

namespace skymill {

std::vector<double> Axis::coordinates() const {
    std::vector<double> result(length);
    for (Count i = 0; i < length; ++i) result[i] = at(i);
    return result;
}

Axis Axis::sliced(Range range) const {
    Axis result{name, range.count, unit, at(range.first), step};
    if (!values.empty()) result.values.assign(values.begin() + range.first, values.begin() + range.end());
    if (!labels.empty()) result.labels.assign(labels.begin() + range.first, labels.begin() + range.end());
    return result;
}

Axis Axis::picked(const std::vector<Count>& indices) const {
    Axis result{name, std::ssize(indices), unit, origin, step};
    for (const Count index : indices) {
        result.values.push_back(at(index));
        if (!labels.empty()) result.labels.push_back(labels[index]);
    }
    return result;
}

Axis Axis::strided(Count stride, Count count) const {
    Axis result{name, count, unit, origin, step * static_cast<double>(stride)};
    for (Count i = 0; i < count && !values.empty(); ++i) result.values.push_back(values[i * stride]);
    return result;
}

std::string describe_shape(const std::vector<Axis>& axes) {
    std::vector<std::string> words;
    words.reserve(axes.size());
    for (const Axis& axis : axes) {
        words.push_back(axis.name + " " + (axis.length == unknown_length ? "?" : std::to_string(axis.length)));
    }
    return words.empty() ? "one value" : joined(words, " x ");
}

std::vector<Count> lengths_of(const std::vector<Axis>& axes) {
    std::vector<Count> lengths(axes.size());
    std::ranges::transform(axes, lengths.begin(), &Axis::length);
    return lengths;
}

}  // namespace skymill
