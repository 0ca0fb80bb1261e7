// Shares the DMs, widths and parts of the band out among tiers.
//
// Each part of the dedispersed series is a tier, with boxcars of up to 64 of its rows, and has a second tier for the
// parts of the band. Wider pulses are searched in tiers that are each four times coarser than the last, with boxcars of
// 6 to 16 rows. Those are dedispersed anew, at the few DMs that such widths can tell apart, so they cost little.

#include "stages/bursts/tiers.h"

#include <bit>
#include <cmath>

#include "stages/bursts/band_trials.h"
#include "stages/bursts/boxcar_search.h"
#include "stages/cleaning/normalize.h"

namespace skymill {
namespace {

constexpr Count least_wide_rows = 6;
constexpr Count most_wide_rows = 16;
constexpr Count wide_ratio = 4;
/// Their narrowest boxcar of 6 rows allows the DMs of wide tiers to be this much further apart than single rows need.
constexpr double wide_coarseness = 1.6;
/// A running median leaves a pulse whole if it is no wider than this share of the window.
constexpr double whole_share_of_baseline = 0.125;
/// Where the baseline cannot be put back, boxcars stop at this share of its window. A wider one finds nothing real, and
/// its noise is so low that what is left of a bright pulse would stand out as a false one.
constexpr double widest_share_of_baseline = 0.7;
/// A pulse is measured at resolutions finer than its tier's for as long as the rows that must be kept fit in this.
constexpr double most_history_bytes = 512 << 20;
/// The coarsest resolution in which a tier's pulses are measured has at least this many rows in its widest boxcar.
constexpr Count rows_in_widest = 6;

/// The widest of Tier::widths that is no more than `rows`.
Count width_within(double rows) {
    Count widest = 1;
    for (const Count width : Tier::widths) widest = static_cast<double>(width) <= rows ? width : widest;
    return widest;
}

double baseline_of(const StreamInfo& info) {
    return info.processing.normalization ? info.processing.normalization->baseline : HUGE_VAL;
}

class TierPlanner {
public:
    TierPlanner(Graph& graph, double narrowest, BurstSearch& search)
        : graph_(graph), narrowest_(narrowest), search_(search) {
        if (!search.filterbank) return;
        const StreamId filterbank = *search.filterbank;
        shared_.emplace(graph, Resolution{filterbank, 1, graph.stream(filterbank).noise.normalized});
        if (search.band.size() > 1) dispersed_.emplace(graph.info(filterbank), search.observation.dispersion_constant);
        if (shared_->can_restore())
            widest_whole_ = whole_share_of_baseline * baseline_of(graph.info(filterbank)) / search.time.step;
    }

    void add(const std::vector<StreamId>& streams) {
        std::vector<Part> parts;
        parts.reserve(streams.size());
        for (const StreamId stream : streams) parts.push_back(describe(stream));
        for (Part& part : parts)
            keep(series_tier(part, part.series, part.most_width), shared_ ? *shared_ : part.own.value());
        search_.parts = std::ssize(parts);
        if (!shared_) {
            for (Part& part : parts) add_wide_series(part, part.own.value());
        } else if (!dispersed_) {
            add_wide_series(parts[0], *shared_);
        } else {
            for (const Part& part : parts) add_parts_of_band(part);
            add_wide_bands(parts);
        }
    }

private:
    /// One time resolution of the dedispersed series.
    struct Part {
        Resolution series;
        std::vector<double> dms;
        bool padded = false;
        /// In its own rows.
        Count most_width = 1;
        /// Its coarser resolutions, where there is no filterbank.
        std::optional<Resolutions> own;
    };

    Part describe(StreamId stream) {
        const StreamInfo& info = graph_.info(stream);
        const auto dedispersion = info.processing.dedispersion.value_or(Processing::Dedispersion{});
        const Count factor = dedispersion.downsampling;
        // Dedispersion writes zero where it has no samples.
        Part part{.series = {.stream = graph_.arranged(stream, Layout::series),
                             .factor = factor,
                             .normalized = shared_ && graph_.stream(dedispersion.filterbank).noise.normalized,
                             .zero_is_missing = info.processing.dedispersion.has_value()},
                  .dms = info.has("dm") ? info.axis("dm").coordinates() : search_.dms,
                  .padded = dedispersion.padded};
        const auto rows = [&](double samples) { return samples / static_cast<double>(factor); };
        part.most_width = width_within(std::min(rows(search_.widest), std::max(rows(widest_whole_), 8.0)));
        if (shared_)
            shared_->adopt(dedispersion.downsampled, factor);
        else
            part.own.emplace(graph_, part.series);
        return part;
    }

    /// A tier whose trials are the lines of `series`, which is `part` at some resolution.
    Tier series_tier(const Part& part, const Resolution& series, Count most_width) const {
        const auto factor = static_cast<double>(series.factor);
        const double sweep = search_.band.last_delay(search_.band.whole());
        Tier tier{.series = series,
                  .most_width = most_width,
                  .strip = strip_rows_for(search_.time.step * factor),
                  .sweep = std::ranges::max(part.dms) * sweep};
        for (const double dm : part.dms) {
            tier.trials.push_back({.dm = dm,
                                   .band = search_.band.whole(),
                                   .terms = {{static_cast<int>(tier.trials.size()), 0}},
                                   .lost_rows = part.padded ? std::llround(dm * sweep / factor) : 0,
                                   .centre_delay = std::llround(dm * sweep / 2 / factor),
                                   .threshold = search_.threshold});
        }
        return tier;
    }

    /// Gives the tier its resolutions, unless it has one of its own.
    void keep(Tier tier, Resolutions& resolutions) {
        if (tier.resolutions.empty()) {
            const Count rows = std::max<Count>(tier.most_width / rows_in_widest, 1);
            const Count coarsest = tier.factor() * static_cast<Count>(std::bit_floor(static_cast<std::uint64_t>(rows)));
            const double history = tier.wait() + static_cast<double>(tier.strip * tier.factor());
            const Graph::Stream& own = graph_.stream(resolutions.summed(tier.factor()).stream);
            const auto row_bytes = static_cast<double>(own.info.row_bytes());
            // A wide tier leaves narrow pulses to the others.
            const Count finest = tier.least_width > 1 ? tier.factor() : 1;
            for (const Count factor : resolutions.factors_up_to(coarsest)) {
                const bool fits = history / static_cast<double>(factor) * row_bytes <= most_history_bytes;
                const bool wanted =
                    factor < tier.factor() ? factor >= finest && fits : factor / tier.factor() <= own.rows;
                if (wanted) tier.resolutions.push_back(resolutions.summed(factor));
            }
        }
        search_.tiers.push_back(std::make_shared<Tier>(std::move(tier)));
    }

    void add_parts_of_band(const Part& part) {
        if (!has_parts(search_.band, narrowest_)) return;
        Tier tier =
            add_band_trials(graph_, shared_.value().summed(part.series.factor), dispersed_.value(), search_.band,
                            {.dms = part.dms, .narrowest = narrowest_, .threshold = search_.threshold});
        tier.most_width = part.most_width;
        keep(std::move(tier), shared_.value());
    }

    /// The factors of the wide tiers. The first one's narrowest boxcar follows on from the widest of `part`.
    std::vector<Count> wide_factors(const Part& part) const {
        std::vector<Count> factors;
        const Count samples = graph_.stream(part.series.stream).rows * part.series.factor;
        const auto first = std::bit_floor(static_cast<std::uint64_t>(std::max<Count>(part.most_width / wide_ratio, 1)));
        for (Count factor = part.series.factor * static_cast<Count>(first);
             static_cast<double>(least_wide_rows * factor) <= search_.widest && samples / factor >= Tier::least_rows;
             factor *= wide_ratio) {
            factors.push_back(factor);
        }
        return factors;
    }

    /// Makes the resolution, has `make` turn it into a tier, and keeps that.
    void add_wide(Resolutions& resolutions, Count factor, const std::function<Tier(const Resolution&)>& make) {
        const bool restored = static_cast<double>(most_wide_rows * factor) > widest_whole_;
        const Resolution resolution = restored ? resolutions.with_long_baseline(factor) : resolutions.summed(factor);
        Tier tier = make(resolution);
        tier.least_width = least_wide_rows;
        tier.most_width = std::min(width_within(search_.widest / static_cast<double>(factor)), most_wide_rows);
        if (restored) tier.resolutions = {resolution};
        keep(std::move(tier), resolutions);
    }

    void add_wide_series(const Part& part, Resolutions& resolutions) {
        for (const Count factor : wide_factors(part))
            add_wide(resolutions, factor, [&](const Resolution& series) { return series_tier(part, series, 1); });
    }

    void add_wide_bands(const std::vector<Part>& parts) {
        for (const Count factor : wide_factors(parts[0])) {
            BandRequest request{.narrowest = narrowest_,
                                .whole_band = true,
                                .coarseness = wide_coarseness,
                                .threshold = search_.threshold};
            for (const Part& part : parts) {
                const double covered =
                    std::min(static_cast<double>(part.most_width * part.series.factor), widest_whole_);
                // A pulse is at least two of its part's rows wide, so a much finer tier has none of them to find.
                const bool resolved = 2 * part.series.factor <= most_wide_rows * factor;
                if (covered < static_cast<double>(most_wide_rows * factor) && resolved)
                    request.dms.insert(request.dms.end(), part.dms.begin(), part.dms.end());
            }
            if (request.dms.empty()) continue;
            add_wide(shared_.value(), factor, [&](const Resolution& filterbank) {
                return add_band_trials(graph_, filterbank, dispersed_.value(), search_.band, request);
            });
        }
    }

    Graph& graph_;
    double narrowest_;
    BurstSearch& search_;
    /// Those of the filterbank.
    std::optional<Resolutions> shared_;
    /// Absent for a single channel.
    std::optional<DispersedBand> dispersed_;
    /// In samples. Wider pulses are searched with the baseline put back.
    double widest_whole_ = HUGE_VAL;
};

}  // namespace

std::optional<StreamId> filterbank_of(const Graph& graph, const std::vector<StreamId>& parts) {
    std::optional<StreamId> filterbank;
    for (const StreamId part : parts) {
        const auto& dedispersion = graph.info(part).processing.dedispersion;
        if (!dedispersion || graph.producer(part)->contract.inputs[0].stream != dedispersion->downsampled)
            return std::nullopt;
        filterbank = dedispersion->filterbank;
    }
    return filterbank;
}

double widest_left_in(Graph& graph, StreamId part, std::optional<StreamId> filterbank) {
    if (filterbank && removed_levels(graph, *filterbank)) return HUGE_VAL;
    return widest_share_of_baseline * baseline_of(graph.info(part));
}

void add_tiers(Graph& graph, const std::vector<StreamId>& parts, double narrowest, BurstSearch& search) {
    TierPlanner(graph, narrowest, search).add(parts);
}

}  // namespace skymill
