#include "stages/cleaning/flag_channels.h"

#include <cmath>

#include "astro/dispersion.h"
#include "core/quantity.h"
#include "stages/basic/metrics.h"
#include "stages/step.h"

namespace skymill {
namespace {

/// IQRM's lags reach a tenth of the band.
Count count_lags(Count channels) {
    Count lags = 0;
    for (Count lag = 1; lag <= std::max<Count>(channels / 10, 2); lag = std::max(lag + lag / 2, lag + 1)) ++lags;
    return lags;
}

/// In chunks: how much later a pulse may reach the last of the channels that `is_track` looks at; negative if earlier.
Count longest_lag(const StreamInfo& info, const ChunkWindow& window) {
    constexpr double highest_dm = 2000;
    const Axis& channel = info.axis("channel");
    const auto [lowest, highest] = std::ranges::minmax(channel.coordinates());
    if (channel.unit != "MHz" || info.axes[0].unit != "s" || lowest <= 0) return 0;
    const Count apart = 8 * std::max<Count>(channel.length / 128, 1);
    const double other = lowest + (highest - lowest) * static_cast<double>(apart) / static_cast<double>(channel.length);
    const double lag =
        dispersion_delay(highest_dm, lowest, other) / info.axes[0].step / static_cast<double>(window.chunk);
    // A slower pulse is smeared so widely within a channel that it goes with the baseline.
    const auto most = static_cast<double>(std::min<Count>(apart * window.chunks() / 3, 48));
    return std::llround(std::min(lag, most)) * (channel.at(0) == lowest ? -1 : 1);
}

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

/// From the first, up to but not including the second.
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

ChannelFlags add_channel_flags(Graph& graph, const Normalized& input, const ChannelTests& tests) {
    const StreamInfo& info = graph.info(input.data);
    const auto [chunk, reach] = input.raw.window;
    const Count channels = info.axis("channel").length;
    const Count lags = std::isfinite(tests.iqrm) ? count_lags(channels) : 0;
    const std::vector<std::string> lines = axes_other_than(info, {"channel"});

    StreamInfo cells{.axes = info.axes, .observation = info.observation};
    cells.axes[0] = info.axes[0].strided(chunk, 0);
    StreamInfo comparisons = cells;
    comparisons.axes.insert(comparisons.axes.end() - 1, Axis{"lag", lags + 1});
    const StreamId compared =
        add_step(graph,
                 {.inputs = {{input.raw.running}, {input.raw.chunks, {1, 1, reach}}},
                  .outputs = {{comparisons}},
                  .rows = rows_of_first_input,
                  .independent_axes = lines},
                 {"flag_channels.cl", "compare_channels", element_grid, {channels, reach, lags}, tests.excluded})[0];
    const auto quartiles = add_metrics(
        graph, compared, {.names = {"p25", "median", "p75"}, .along = "channel", .window = channels, .step = channels});

    StreamInfo mask = cells;
    mask.element = Element::int32;
    mask.attributes["samples_per_row"] = chunk;
    for (std::size_t bit = 0; bit < flag_reasons.size(); ++bit) {
        mask.attributes[std::string("bit_") + flag_reasons[bit]] = Count{1} << bit;
    }
    const double by_header = std::abs(info.observation.channel_width) * 1e6 * info.axes[0].step;
    const auto accumulations = static_cast<float>(tests.accumulations.value_or(by_header));
    const Count lag = longest_lag(info, input.raw.window);
    const Count far = std::max(reach, std::abs(lag) + 2);
    const auto made = add_step(graph,
                               {.inputs = {{input.raw.running, {2 * far + 1, 1, -far}},
                                           {input.raw.chunks, {2 * far + 1, 1, reach - far}},
                                           {quartiles[0]},
                                           {quartiles[1]},
                                           {quartiles[2]}},
                                .outputs = {{mask}, {cells}},
                                .rows = rows_of_first_input,
                                .independent_axes = lines},
                               {"flag_channels.cl",
                                "flag_cells",
                                element_grid,
                                {channels, reach, lags, tests.iqrm, tests.kurtosis, tests.narrowband, accumulations,
                                 int{tests.accumulations.has_value()}, static_cast<int>(lag)},
                                tests.excluded});
    return {made[0], made[1]};
}

}  // namespace skymill
