// Zapping: removing known periodic interference, which the field calls birdies, from a spectrum.

#include "stages/pulsars/zap.h"

#include <cmath>

#include "core/quantity.h"
#include "core/text.h"

namespace skymill {
namespace {

/// Even a pure tone spreads over its main lobe and first sidelobes, which reach two bins to each side.
constexpr double least_bins_each_side = 2;
constexpr Count most_harmonics = 100'000;

double positive_hertz(const std::string& text) {
    const double hertz = parse_in_unit(text, "Hz");
    if (hertz <= 0) fail<UsageError>("'{}' must be more than 0 Hz", text);
    return hertz;
}

Zap parse_map(const Setting& item) {
    item.map({"frequency", "width", "harmonics"});
    const Setting* frequency = item.find("frequency");
    if (frequency == nullptr) item.reject("'frequency' is missing, as in {frequency: 50 Hz, harmonics: 10}");
    Zap zap{frequency->as(positive_hertz)};
    if (const Setting* width = item.find("width")) zap.width = width->as(positive_hertz);
    if (const Setting* harmonics = item.find("harmonics")) {
        zap.harmonics = harmonics->as(parse_integer);
        if (zap.harmonics < 1 || zap.harmonics > most_harmonics) {
            harmonics->reject(fmt::format("must be from 1 to {}", most_harmonics));
        }
    }
    return zap;
}

}  // namespace

std::vector<Zap> parse_zaps(const Setting& list) {
    std::vector<Zap> zaps;
    for (const Setting& item : list.is_map() ? std::vector<Setting>{list} : list.list()) {
        if (item.is_map()) {
            zaps.push_back(parse_map(item));
            continue;
        }
        for (const std::string& text : trimmed_fields(item.scalar(), ',')) {
            zaps.push_back({item.as([&](const std::string&) { return positive_hertz(text); })});
        }
    }
    return zaps;
}

std::vector<Range> zapped_entries(const std::vector<Zap>& zaps, const Axis& frequencies, Count entries_per_bin) {
    const auto length = static_cast<double>(frequencies.length);
    const auto clipped = [&](double entry) { return static_cast<Count>(std::clamp(entry, 0.0, length)); };
    std::vector<Range> ranges;
    for (const Zap& zap : zaps) {
        for (Count harmonic = 1; harmonic <= zap.harmonics; ++harmonic) {
            const double entries_per_hertz = static_cast<double>(harmonic) / frequencies.step;
            const double centre = zap.frequency * entries_per_hertz;
            const double reach = std::max(zap.width / 2 * entries_per_hertz,
                                          least_bins_each_side * static_cast<double>(entries_per_bin));
            const Range range = between(clipped(std::ceil(centre - reach)), clipped(std::floor(centre + reach) + 1));
            if (!range.empty()) ranges.push_back(range);
        }
    }
    return ranges;
}

std::vector<std::uint32_t> zap_mask(const std::vector<Range>& ranges, Count entries) {
    std::vector<std::uint32_t> mask(ranges.empty() ? 0 : ceil_div(entries, 32));
    for (const Range range : ranges) {
        for (Count entry = range.first; entry < range.end(); ++entry) mask[entry / 32] |= 1U << (entry % 32);
    }
    return mask;
}

}  // namespace skymill
