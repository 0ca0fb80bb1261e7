// Direct and sub-band dedispersion (both are described by Barsdell et al. 2012, MNRAS 422, 379). The direct method sums
// every channel for every trial. The sub-band method first sums the channels within each sub-band, once for a whole
// group of neighbouring trials, and then sums the sub-bands for each trial. Its work for each trial grows as the square
// root of the number of channels, at the price of a small error in the delays.

#include "stages/dedispersion/delay_sums.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <span>
#include <utility>

#include "core/thread_pool.h"

namespace skymill {
namespace {

/// The most, in samples, by which a trial's sweep across one sub-band may differ from the sweep that the sub-band was
/// summed at. The error is split between the sub-band's two ends, so no channel is more than 0.75 samples off because
/// of it. bench/recovery.py measures what that costs.
constexpr double sub_band_error = 1.5;
/// With fewer channels, or with fewer trials that share each sub-band sum, two steps save too little over one.
constexpr Count least_channels_to_split = 16;
constexpr double least_trials_in_group = 4;
/// The kernel works on half a batch at a time and takes as long for fewer sums, so groups are made multiples of that.
constexpr Count half_batch = DelaySums::batch / 2;

}  // namespace

void DelaySums::add(const std::vector<Outputs>& wanted) {
    std::vector<DelaySums> parts(wanted.size());
    parallel_for(std::ssize(wanted), [&](Count i) { parts[i].add_jobs(wanted[i]); });
    std::size_t total = terms.size();
    for (const DelaySums& part : parts) total += part.terms.size();
    terms.reserve(total);
    for (DelaySums& part : parts) {
        for (Job& job : part.jobs) job.first_term += static_cast<int>(terms.size());
        jobs.insert(jobs.end(), part.jobs.begin(), part.jobs.end());
        terms.insert(terms.end(), part.terms.begin(), part.terms.end());
        outputs += part.outputs;
        longest_shift = std::max(longest_shift, part.longest_shift);
        part = {};
    }
}

void DelaySums::add_jobs(const Outputs& wanted) {
    for (Range chosen; chosen.end() < wanted.count;) {
        chosen = {chosen.end(), std::min<Count>(batch, wanted.count - chosen.end())};
        while (!add_job(wanted, chosen)) chosen.count /= 2;
    }
    outputs += wanted.count;
}

bool DelaySums::add_job(const Outputs& wanted, Range chosen) {
    Job job{static_cast<int>(terms.size()), static_cast<int>(wanted.sources.size()),
            static_cast<int>(wanted.first_output + chosen.first * wanted.output_step),
            static_cast<int>(wanted.output_step), static_cast<int>(chosen.count)};
    // The delay that all terms of an output have in common becomes that output's shift, which is applied when it is
    // stored. The delays that remain are close for all the outputs, so they can share the rows that are fetched.
    std::vector<std::vector<int>> delays(chosen.count, std::vector<int>(job.terms));
    for (int i = 0; i < job.outputs; ++i) {
        for (int term = 0; term < job.terms; ++term)
            delays[i][term] = static_cast<int>(wanted.delay(chosen.first + i, term));
        job.shifts[i] = std::ranges::min(delays[i]);
    }
    const int least_shift = std::ranges::min(std::span(job.shifts).first(job.outputs));
    for (int i = 0; i < job.outputs; ++i) job.shifts[i] -= least_shift;
    job.longest_shift = std::ranges::max(job.shifts);

    for (int index = 0; index < job.terms; ++index) {
        std::array<int, batch> own{};
        for (int i = 0; i < batch; ++i) own[i] = i < job.outputs ? delays[i][index] - job.shifts[i] : own[0];
        const auto [least, most] = std::ranges::minmax(own);
        if (most - least > most_offset) {
            terms.resize(job.first_term);
            return false;
        }
        Term& term = terms.emplace_back(Term{wanted.sources[index], least, most - least});
        for (int i = 0; i < batch; ++i) term.offsets[i] = own[i] - least;
        job.least_delay = std::min(job.least_delay, least);
        job.longest_delay = std::max(job.longest_delay, most);
    }
    jobs.push_back(job);
    longest_shift = std::max<Count>(longest_shift, job.longest_shift);
    return true;
}

bool suits_direct_sums(const DispersedBand& band) {
    // Under 128 channels two steps save little. Under a million values a second, even a CPU sums directly in less than
    // real time, and such coarse sampling is also where pulses are most often one sample wide.
    constexpr double most_values_per_second = 1e6;
    const auto channels = static_cast<double>(band.frequencies.size());
    return channels < 128 || channels / band.tsamp < most_values_per_second;
}

DelayPlan::DelayPlan(DispersedBand band, std::vector<double> dms, Count downsampling, bool exact, BandPiece piece)
    : band_(std::move(band)), piece_(std::move(piece)), dms_(std::move(dms)) {
    band_.tsamp *= static_cast<double>(downsampling);
    if (!piece_.channels.empty()) {
        std::vector<double> own;
        own.reserve(piece_.channels.size());
        for (const int channel : piece_.channels) own.push_back(band_.frequencies[channel]);
        advance_per_dm_ = band_.delay(1, std::ranges::max(own));
        band_.lowest = std::ranges::min(own);
        band_.highest = std::ranges::max(own);
        band_.frequencies = std::move(own);
    }
    falling_channels_.resize(band_.frequencies.size());
    // Channels are always summed from the highest frequency down, so a band gives the same bits in either order.
    std::iota(falling_channels_.begin(), falling_channels_.end(), 0);
    std::ranges::stable_sort(falling_channels_, std::greater(), [&](int i) { return band_.frequencies[i]; });
    const auto channels = static_cast<double>(falling_channels_.size());
    if (exact || channels < least_channels_to_split || dms_.size() < 2 || band_.sweep(1) == 0) return;
    // The total work is least where the two steps take about as much, which is with this many sub-bands.
    const double sub_bands = std::round(std::sqrt(1.25 * channels));
    const double dm_span = 2 * sub_band_error * sub_bands / band_.sweep(1);
    if ((dms_[1] - dms_[0]) * (least_trials_in_group - 1) > dm_span) return;
    split_band(static_cast<Count>(sub_bands));
    group_trials(dm_span);
}

Count DelayPlan::delay(double dm, double frequency) const {
    return std::llround(band_.delay(dm, frequency));
}

Count DelayPlan::advance(Count trial) const {
    // The trials of a group share their first step, and so their advance.
    const auto group = std::ranges::upper_bound(groups_, trial, {}, [](const Group& own) { return own.trials.first; });
    return std::llround(advance_per_dm_ * dms_[groups_.empty() ? trial : std::prev(group)->trials.first]);
}

std::vector<int> DelayPlan::sources(std::vector<int> channels) const {
    if (piece_.channels.empty()) return channels;
    for (int& channel : channels) channel = piece_.channels[channel];
    return channels;
}

void DelayPlan::split_band(Count sub_bands) {
    // The sub-bands are given equal sweeps, not equal widths, so that all have the same error in their delays.
    const double sweep_each = band_.sweep(1) / static_cast<double>(sub_bands);
    Count latest = -1;
    for (const int channel : falling_channels_) {
        const auto own =
            std::min(static_cast<Count>(band_.delay(1, band_.frequencies[channel]) / sweep_each), sub_bands - 1);
        if (std::exchange(latest, own) != own) sub_bands_.emplace_back();
        sub_bands_.back().push_back(channel);
    }
}

void DelayPlan::group_trials(double dm_span) {
    for (Count first = 0; first < std::ssize(dms_); first = groups_.back().trials.end()) {
        const double step = first == 0 ? dms_[1] - dms_[0] : dms_[first] - dms_[first - 1];
        auto count = static_cast<Count>(std::min(dm_span / step, 1e6)) + 1;
        if (count > half_batch) count -= count % half_batch;
        const double middle = dms_[first] + static_cast<double>(count - 1) * step / 2;
        const Count within = std::ranges::upper_bound(dms_, middle + dm_span / 2) - dms_.begin() - first;
        groups_.push_back({{first, std::min(count, within)}, middle});
    }
}

DelayPlan DelayPlan::part(Range trials) const {
    DelayPlan made = *this;
    made.dms_ = {dms_.begin() + trials.first, dms_.begin() + trials.end()};
    made.groups_.clear();
    for (const Group& group : groups_) {
        const Range own = overlap(group.trials, trials);
        if (!own.empty()) made.groups_.push_back({{own.first - trials.first, own.count}, group.dm});
    }
    return made;
}

Count DelayPlan::spread() const {
    Count widest = 0;
    for (const auto& [trials, dm] : groups_) {
        widest = std::max(widest, delay(dms_[trials.end() - 1] - dms_[trials.first], band_.lowest) + 2);
    }
    return widest;
}

Count DelayPlan::table_bytes() const {
    // This is an upper bound. Outputs that are far apart in DM cannot share a job, and then have one each.
    const Count outputs = groups_.empty() ? std::ssize(dms_) : std::ssize(groups_);
    const Count sweep_each = groups_.empty() ? sweep() : sweep() / std::ssize(sub_bands_);
    const Count jobs = std::min(outputs, ceil_div(outputs, DelaySums::batch) + 2 * sweep_each / DelaySums::most_offset);
    const Count later_jobs = std::ssize(groups_) + std::ssize(dms_) / half_batch;
    const Count terms = jobs * std::ssize(falling_channels_) + later_jobs * std::ssize(sub_bands_);
    return terms * static_cast<Count>(sizeof(DelaySums::Term));
}

std::string DelayPlan::identity() const {
    std::string text = fmt::format(" {} {} {} {} {} {} {} ", band_.tsamp, band_.constant, dms_.size(), groups_.size(),
                                   advance_per_dm_, lead(), sources({0})[0]);
    for (const Group& group : groups_) text += fmt::format("{} {} ", group.trials.count, group.dm);
    for (const auto* numbers : {&dms_, &band_.frequencies}) {
        text.append(reinterpret_cast<const char*>(numbers->data()), numbers->size() * sizeof(double));
    }
    return text;
}

void DelayPlan::add_to(DelaySteps& steps) const {
    const auto& frequencies = band_.frequencies;
    const Count first_output = steps.direct.outputs + steps.across.outputs;
    if (groups_.empty()) {
        steps.direct.add({{sources(falling_channels_), first_output, 1, std::ssize(dms_), [&](Count trial, Count term) {
                               return delay(dms_[trial], frequencies[falling_channels_[term]]) + advance(trial) -
                                      lead();
                           }}});
        return;
    }

    // This gives how many rows later a trial reads a sub-band than a trial at its group's own DM would.
    const auto shift = [&](const Group& group, Count trial, Count sub_band) {
        const auto& channels = sub_bands_[sub_band];
        const double offset = dms_[group.trials.first + trial] - group.dm;
        return std::llround(
            (band_.delay(offset, frequencies[channels.front()]) + band_.delay(offset, frequencies[channels.back()])) /
            2);
    };
    // A partial sum starts where its group's first trial reads it, so the second step needs few rows beyond its own.
    const auto start = [&](const Group& group, Count sub_band) {
        const double top = frequencies[sub_bands_[sub_band].front()];
        return std::max<Count>(shift(group, 0, sub_band), -delay(group.dm, top));
    };

    const Count sub_bands = std::ssize(sub_bands_);
    const Count first_partial = steps.within.outputs;
    std::vector<DelaySums::Outputs> within;
    for (Count sub_band = 0; sub_band < sub_bands; ++sub_band) {
        std::vector<Count> starts;
        starts.reserve(groups_.size());
        for (const Group& group : groups_)
            starts.push_back(start(group, sub_band) + advance(group.trials.first) - lead());
        const auto delay_of = [&, sub_band, starts](Count group, Count term) {
            return delay(groups_[group].dm, frequencies[sub_bands_[sub_band][term]]) + starts[group];
        };
        within.push_back(
            {sources(sub_bands_[sub_band]), first_partial + sub_band, sub_bands, std::ssize(groups_), delay_of});
    }
    steps.within.add(within);

    std::vector<int> partials(sub_bands);
    std::iota(partials.begin(), partials.end(), static_cast<int>(first_partial));
    std::vector<DelaySums::Outputs> across;
    for (const Group& group : groups_) {
        const auto delay_of = [&, group](Count trial, Count sub_band) {
            return std::max<Count>(shift(group, trial, sub_band) - start(group, sub_band), 0);
        };
        across.push_back({partials, first_output + group.trials.first, 1, group.trials.count, delay_of});
        for (int& partial : partials) partial += static_cast<int>(sub_bands);
    }
    steps.across.add(across);
}

}  // namespace skymill
