// At a wrong DM, a bright pulse is a plateau with the shape of its spectrum or, in few channels, a row of spikes. The
// search on the device counts those as noise, and may miss a burst among them. So once the pulse is known, the trials
// and times that it disturbs are searched again on the host, in waterfalls from which it is masked.

#include "stages/bursts/second_look.h"

#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "core/thread_pool.h"
#include "stages/bursts/boxcar_search.h"
#include "stages/bursts/pulse_profile.h"
#include "stages/bursts/row_sums.h"

namespace skymill {
namespace {

/// A pulse is glaring from this S/N on. In few channels its spikes do harm sooner, so the limit falls, to half at most.
constexpr double least_glaring_snr = 40;
/// A trial is searched again if one channel of a pulse adds this S/N to a boxcar. That is little, but each channel of
/// each pulse makes such a spike.
constexpr double least_spike = 0.5;
/// A boxcar that is much narrower than the pulse mostly stands out from it on the device. So the pulse needs only the
/// first number of pixels across it. It gets up to the second, if they take no more than that share of the additions.
constexpr double pixels_in_glare = 4;
constexpr double most_pixels_in_glare = 16;
constexpr double share_for_fine_pixels = 0.4;
/// One waterfall serves the DMs whose sweeps differ from its own by up to this many pixels.
constexpr Count most_shift = 64;
/// Boxcars are tried more sparsely than on the device, and so read lower. A peak is therefore measured once it reaches
/// this share of the threshold.
constexpr double share_of_threshold = 0.85;
/// A pulse disturbs this many of its widths on each side.
constexpr double margin_widths = 8;

/// Of the widths that a tier searches, the nearest to the pulse's.
double width_in(const Tier& tier, const Boxcar& pulse) {
    return std::clamp(pulse.width, static_cast<double>(tier.least_width * tier.factor()),
                      static_cast<double>(tier.most_width * tier.factor()));
}

/// A pulse in some band, and how many times its brightest sub-bands there outshine the mean.
struct Glare : Boxcar {
    double unevenness = 1;
};

Glare glare_of(const PulseModel& model, const Boxcar& part) {
    // A sixteenth of the sub-bands together is hardly raised by their noise.
    const Count brightest = part.band.count / 16 + 1;
    const auto first = model.fluences.begin() + part.band.first;
    std::vector<float> fluences(first, first + part.band.count);
    std::ranges::sort(fluences, std::greater());
    const auto mean_of = [&](Count count) {
        return std::accumulate(fluences.begin(), fluences.begin() + count, 0.0) / static_cast<double>(count);
    };
    const double mean = mean_of(part.band.count);
    return {part, mean > 0 ? mean_of(brightest) / mean : 1};
}

/// A pulse in its own band, and in the bands on either side, where a patchy one may still be bright.
std::vector<Glare> parts_of(const SweptBand& band, const PulseFit& pulse) {
    std::vector<Glare> parts{glare_of(pulse.model, pulse)};
    const Range reach = pulse.model.reach;
    for (const Range side : {between(reach.first, pulse.band.first), between(pulse.band.end(), reach.end())}) {
        if (side.empty()) continue;
        Boxcar part{pulse.time, pulse.width, pulse.dm, side};
        part.snr = pulse.model.snr_in(band, part);
        if (part.snr > least_plateau) parts.push_back(glare_of(pulse.model, part));
    }
    return parts;
}

/// The times at which `pulse` disturbs a trial, if it does.
Range disturbed_times(const SweptBand& band, const SecondLook& look, const TrialSeries& trial, const Glare& pulse) {
    const Range lit = overlap(trial.band, pulse.band);
    if (lit.empty()) return {};
    const double width = width_in(look.tier, pulse);
    const auto [narrower, wider] = std::minmax(width, pulse.width);
    // This is the S/N that the pulse would give the trial's band and width at its own DM.
    const double aligned = pulse.snr * std::sqrt(narrower / wider) * static_cast<double>(lit.count) /
                           std::sqrt(static_cast<double>(pulse.band.count * trial.band.count));
    const double smear = std::abs(trial.dm - pulse.dm) * band.sweep(lit);
    // Plateaus that are longer than the spacing of the pulses lie on top of each other.
    const double plateau = aligned * std::min(wider / std::min(smear, look.spacing), 1.0);
    const double spike = aligned / static_cast<double>(band.channels_in(lit).count);
    if (plateau * pulse.unevenness < least_plateau && spike < least_spike) return {};
    const double at_top = pulse.time + (pulse.dm - trial.dm) * band.first_delay(lit);
    const double at_bottom = pulse.time + (pulse.dm - trial.dm) * band.last_delay(lit);
    // High plateaus that fill much of the window in which the device measures the noise disturb all of that window.
    const auto window = static_cast<double>(noise_window_rows * look.tier.factor());
    const bool fills_window = smear > std::min(window, look.spacing) / 4 && plateau > 4 * least_plateau;
    const double margin = margin_widths * wider + (fills_window ? window / 2 : 0);
    return between(std::llround(std::min(at_top, at_bottom) - margin),
                   std::llround(std::max(at_top, at_bottom) + margin));
}

/// Plans a second look at one size of pixel, and carries it out. DM and time are cut into tiles, each of which is
/// searched in one waterfall.
class GlareSearch {
public:
    GlareSearch(const SweptBand& band, const SecondLook& look, Count pixel)
        : band_(band),
          look_(look),
          pixel_(pixel),
          dm_step_(static_cast<double>(2 * most_shift * pixel) / band.last_delay(band.whole())),
          widest_pixels_(look.tier.most_width * look.tier.factor() / pixel),
          tile_pixels_(look.most_pixels - 2 * most_shift - widest_pixels_) {
        if (look.where == Look::ahead)
            plan_ahead();
        else
            plan_around();
    }

    double additions() const {
        double total = 0;
        for (const auto& [place, trials] : tiles_) {
            // Cutting, masking and levelling a waterfall count as four additions for each of its pixels.
            total += static_cast<double>(4 * look_.most_pixels * band_.size());
            for (const auto& [trial, starts] : trials)
                total += static_cast<double>(starts.count * look_.tier.trials[trial].band.count);
        }
        return total;
    }

    /// A task for each tile, which gives its peaks.
    std::vector<std::function<std::vector<BoxcarPeak>()>> tasks() const {
        std::vector<std::function<std::vector<BoxcarPeak>()>> all;
        all.reserve(tiles_.size());
        for (const auto& tile : tiles_) {
            all.emplace_back([this, &tile] {
                const auto [dm, time] = tile.first;
                Waterfall waterfall =
                    look_.cut({static_cast<double>(dm) * dm_step_, (time * tile_pixels_ - most_shift) * pixel_, pixel_,
                               look_.most_pixels});
                remove_levels(waterfall);
                return search_tile(waterfall, tile.second);
            });
        }
        return all;
    }

private:
    /// For each trial, the pixels at which its boxcars start, counted from the tile's first.
    using Tile = std::map<Count, Range>;

    /// The peaks of one width in white noise, and how the other boxcars scatter below the level.
    struct WidthTally {
        std::vector<BoxcarPeak> peaks;
        double squares = 0;
        double count = 0;
    };

    void plan_ahead() {
        const std::vector<TrialSeries>& trials = look_.tier.trials;
        for (const PulseFit* pulse : look_.pulses) {
            const auto smear = [&](const TrialSeries& trial) {
                return trial.band == band_.whole() ? std::abs(trial.dm - pulse->dm) * band_.sweep(trial.band)
                                                   : HUGE_VAL;
            };
            const auto nearest = std::ranges::min_element(trials, {}, smear);
            if (smear(*nearest) > pulse->width || width_in(look_.tier, *pulse) != pulse->width) continue;
            const double length = margin_widths * pulse->width;
            add(nearest - trials.begin(), between(look_.times.first, look_.times.end() - std::llround(length)));
        }
    }

    void plan_around() {
        std::vector<Glare> parts;
        for (const PulseFit* pulse : look_.pulses) {
            for (const Glare& part : parts_of(band_, *pulse)) parts.push_back(part);
        }
        const TrialSeries* last = nullptr;
        for (const TrialSeries& trial : look_.tier.trials) {
            const bool alike = last != nullptr && last->band == trial.band &&
                               std::abs(trial.dm - last->dm) * band_.sweep(trial.band) < static_cast<double>(pixel_);
            if (alike) continue;
            last = &trial;
            for (const Glare& part : parts)
                add(&trial - look_.tier.trials.data(), disturbed_times(band_, look_, trial, part));
        }
    }

    void add(Count trial, Range wanted) {
        // A pulse whose sweep has not all come would be measured in two pieces.
        const double sweep = look_.more_to_come ? look_.tier.trials[trial].dm * band_.last_delay(band_.whole()) : 0;
        const Range times = overlap(wanted, between(look_.times.first, look_.times.end() - std::llround(sweep)));
        if (times.empty()) return;
        const Range starts = between(times.first / pixel_, ceil_div(times.end(), pixel_));
        for (Count tile = starts.first / tile_pixels_; tile * tile_pixels_ < starts.end(); ++tile) {
            Range& own = tiles_[{std::llround(look_.tier.trials[trial].dm / dm_step_), tile}][trial];
            own = hull(own, overlap({starts.first - tile * tile_pixels_, starts.count}, {0, tile_pixels_}));
        }
    }

    /// Bright pulses leave the baseline too high, by an amount that follows their spectrum.
    static void remove_levels(Waterfall& waterfall) {
        // Pixels beyond 4 sigma may hold a pulse that is not known yet.
        constexpr float largest_square = 16;
        for (Count i = 0; i < waterfall.sub_bands; ++i) {
            const std::span<float> sums = waterfall.sums(i);
            const std::span<const float> weights = waterfall.weights(i);
            const auto [sum, weight] = sums_along<2>(waterfall.pixels, [&](Count pixel) {
                const float kept = sums[pixel] * sums[pixel] > largest_square * weights[pixel] ? 0 : 1;
                return std::array{kept * sums[pixel], kept * weights[pixel]};
            });
            const float level = weight > 0 ? sum / weight : 0;
            for (Count pixel = 0; pixel < waterfall.pixels; ++pixel) sums[pixel] -= level * weights[pixel];
        }
    }

    /// Enters the best of each run of boxcars that pass the threshold. Pixel 0 of the profile begins at `origin`.
    void try_boxcars(const PulseProfile& profile, Count origin, Count index, Count width, WidthTally& tally) const {
        const TrialSeries& trial = look_.tier.trials[index];
        const auto samples = static_cast<double>(width * pixel_);
        const double least_square = std::pow(share_of_threshold * trial.threshold, 2);
        bool running = false;
        for (Count i = profile.pixels().first; i < profile.pixels().end() - widest_pixels_; i += (width + 2) / 3) {
            const PixelSum own = profile.over({i, width});
            const double square = own.sum * std::abs(own.sum) / std::max(own.weight, 1.0);
            tally.squares -= std::min(square, 0.0);
            tally.count += square < 0 ? 1 : 0;
            const bool begun = std::exchange(running, square >= least_square);
            if (!running) continue;
            const double snr = std::sqrt(square);
            if (begun && snr <= tally.peaks.back().snr) continue;
            if (begun) tally.peaks.pop_back();
            const double time = static_cast<double>(origin + i * pixel_) + samples / 2;
            tally.peaks.push_back({{time, samples, trial.dm, trial.band, snr}, 0, 0, index});
        }
    }

    std::vector<BoxcarPeak> search_tile(const Waterfall& waterfall, const Tile& trials) const {
        const Tier& tier = look_.tier;
        std::map<Count, WidthTally> tallies;
        for (const Count width : Tier::widths) {
            const Count rows = width * pixel_ / tier.factor();
            if (width <= widest_pixels_ && rows >= tier.least_width) tallies[width] = {};
        }
        for (const auto& [index, starts] : trials) {
            const TrialSeries& trial = tier.trials[index];
            const PulseProfile profile(waterfall, band_, trial.band, trial.dm,
                                       {most_shift + starts.first, starts.count + widest_pixels_});
            for (auto& [width, tally] : tallies) try_boxcars(profile, waterfall.start, index, width, tally);
        }
        std::vector<BoxcarPeak> found;
        for (const auto& [width, tally] : tallies) {
            for (BoxcarPeak peak : tally.peaks) {
                peak.snr /= std::sqrt(std::max(tally.squares / std::max(tally.count, 1.0), 1.0));
                if (peak.snr >= share_of_threshold * tier.trials[peak.trial].threshold) found.push_back(peak);
            }
        }
        return found;
    }

    const SweptBand& band_;
    const SecondLook& look_;
    Count pixel_;
    double dm_step_;
    /// The widest boxcar.
    Count widest_pixels_;
    Count tile_pixels_;
    /// By the waterfall's DM, in units of `dm_step_`, and then by its time, in tiles.
    std::map<std::pair<Count, Count>, Tile> tiles_;
};

/// The search with the finest pixels that the look has time for, if any.
std::optional<GlareSearch> plan_search(const SweptBand& band, const SecondLook& look) {
    const Count factor = look.tier.factor();
    const double narrowest = std::ranges::min(look.pulses, {}, &PulseFit::width)->width;
    // Coarser pixels make less work, at the cost of the narrowest bursts.
    const double finest = std::max(narrowest / most_pixels_in_glare / static_cast<double>(factor), 1.0);
    for (auto rows = static_cast<Count>(std::bit_floor(static_cast<std::uint64_t>(finest)));
         rows <= look.tier.most_width; rows *= 2) {
        const bool fine = static_cast<double>(2 * rows * factor) <= narrowest / pixels_in_glare;
        GlareSearch search(band, look, rows * factor);
        if (search.additions() <= look.most_additions * (fine ? share_for_fine_pixels : 1)) return search;
    }
    return std::nullopt;
}

}  // namespace

bool is_glaring(const SweptBand& band, const PulseFit& pulse) {
    // In a single series, or with no sweep, a mask leaves nothing to look at.
    if (band.size() == 1 || band.sweep(band.whole()) == 0) return false;
    const double spiky = least_spike * static_cast<double>(band.channels.size());
    return pulse.snr >= std::clamp(spiky, least_glaring_snr / 2, least_glaring_snr) && !pulse.model.fluences.empty();
}

std::vector<BoxcarPeak> peaks_in(const SweptBand& band, const std::vector<SecondLook>& looks) {
    // The device waits meanwhile, so the tiles of all tiers are searched side by side.
    std::vector<std::optional<GlareSearch>> searches(looks.size());
    parallel_for(std::ssize(looks), [&](Count i) {
        if (auto search = plan_search(band, looks[i])) searches[i].emplace(std::move(*search));
    });
    std::vector<std::pair<Count, std::function<std::vector<BoxcarPeak>()>>> tasks;
    for (Count tier = 0; tier < std::ssize(looks); ++tier) {
        if (const auto& search = searches[tier]) {
            for (auto& task : search->tasks()) tasks.emplace_back(tier, std::move(task));
        }
    }
    std::vector<std::vector<BoxcarPeak>> of_each(tasks.size());
    parallel_for(std::ssize(tasks), [&](Count i) {
        of_each[i] = tasks[i].second();
        for (BoxcarPeak& peak : of_each[i]) peak.tier = tasks[i].first;
    });
    std::vector<BoxcarPeak> found;
    for (const std::vector<BoxcarPeak>& own : of_each) found.insert(found.end(), own.begin(), own.end());
    return found;
}

}  // namespace skymill
