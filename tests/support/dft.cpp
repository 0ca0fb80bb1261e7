#include "support/dft.h"

#include <numbers>

namespace skymill::test {

Complexes dft(const Complexes& values, int sign) {
    const std::size_t length = values.size();
    if (length == 1) return values;
    std::size_t factor = 2;
    while (length % factor != 0) ++factor;
    Complexes roots(length);
    for (std::size_t i = 0; i < length; ++i) {
        roots[i] = std::polar(1.0, sign * 2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(length));
    }
    Complexes result(length);
    for (std::size_t phase = 0; phase < factor; ++phase) {
        Complexes part;
        for (std::size_t i = phase; i < length; i += factor) part.push_back(values[i]);
        part = dft(part, sign);
        for (std::size_t bin = 0; bin < length; ++bin)
            result[bin] += part[bin % part.size()] * roots[bin * phase % length];
    }
    return result;
}

std::vector<double> parts_of(const Complexes& values) {
    std::vector<double> parts;
    for (const auto value : values) parts.insert(parts.end(), {value.real(), value.imag()});
    return parts;
}

}  // namespace skymill::test
