#include "stages/cleaning/channel_ranges.h"

#include <cmath>
#include <utility>

#include "core/quantity.h"

namespace skymill {
namespace {

/// A channel's index, or a frequency in MHz.
struct Place {
    double value = 0;
    bool is_frequency = false;
};

Place place_of(const Setting& setting, const Axis& channel) {
    const Quantity given = setting.as(parse_quantity);
    if (given.dimension == Dimension::none && given.value >= 0 && given.value == std::floor(given.value)) {
        return {given.value, false};
    }
    if (given.dimension != Dimension::frequency) {
        setting.reject(fmt::format("'{}' is neither a channel's index nor a frequency such as 1420 MHz", setting.text));
    }
    if (channel.unit != "MHz") {
        fail(
            "the channels have no frequencies to compare with '{}'; give indices, or --set input.fch1=... and "
            "input.foff=...",
            setting.text);
    }
    return {given.value / 1e6, true};
}

/// The range that `item` names. It includes the first place and not the second.
std::pair<Place, Place> range_of(const Setting& item, const StreamInfo& info) {
    const Axis& channel = info.axis("channel");
    if (!item.is_map()) {
        const auto [value, is_frequency] = place_of(item, channel);
        const double known_width = info.observation.channel_width;
        const double half = is_frequency ? std::abs(known_width != 0 ? known_width : channel.step) / 2 : 0.5;
        return {{value - half, is_frequency}, {value + half, is_frequency}};
    }
    item.map({"from", "to"});
    const Setting* from = item.find("from");
    const Setting* to = item.find("to");
    if (from == nullptr && to == nullptr) item.reject("a range needs 'from', 'to' or both");
    const bool is_frequency = place_of(from != nullptr ? *from : *to, channel).is_frequency;
    const Place first = from != nullptr ? place_of(*from, channel) : Place{-HUGE_VAL, is_frequency};
    const Place last = to != nullptr ? place_of(*to, channel) : Place{HUGE_VAL, is_frequency};
    if (first.is_frequency != last.is_frequency) item.reject("give both ends as indices, or both as frequencies");
    if (first.value <= last.value) return {first, last};
    if (!is_frequency) item.reject("'from' is after 'to'");
    return {{std::nextafter(last.value, HUGE_VAL), true}, {std::nextafter(first.value, HUGE_VAL), true}};
}

}  // namespace

std::vector<int> channels_in(const Setting& ranges, const StreamInfo& info, std::vector<std::string>& warnings) {
    const Axis& channel = info.axis("channel");
    std::vector<int> named(channel.length);
    for (const Setting& item : ranges.list()) {
        const auto [first, end] = range_of(item, info);
        bool matched = false;
        for (Count i = 0; i < channel.length; ++i) {
            const double own = first.is_frequency ? channel.at(i) : static_cast<double>(i);
            if (own < first.value || own >= end.value) continue;
            named[i] = 1;
            matched = true;
        }
        if (!matched) {
            warnings.push_back(fmt::format("{}: {} none of the {} channels, so masks nothing", item.place,
                                           item.is_map() ? "a range holds" : "'" + item.text + "' is", channel.length));
        }
    }
    return named;
}

}  // namespace skymill
