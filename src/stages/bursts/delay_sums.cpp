#include "stages/bursts/delay_sums.h"

#include <cmath>
#include <numeric>
#include <span>
#include <utility>

namespace skymill {
namespace {

/// In samples: the most that a trial's sweep across one sub-band differs from the sweep that the sub-band was summed
/// at.
constexpr double sub_band_error = 1.5;
/// Storing a partial sum and fetching it again costs as much as this many reads from the cache.
constexpr Count storing_cost = 8;
/// The kernel takes as long for fewer outputs of a job.
constexpr Count half_batch = DelaySums::batch / 2;

}  // namespace

void DelaySums::add(const Outputs& wanted) {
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
    // What all of an output's terms share is taken out as its shift, which leaves the outputs reading the same rows.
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
        if (most - least > UINT8_MAX) {
            terms.resize(job.first_term);
            return false;
        }
        Term& term = terms.emplace_back(Term{wanted.sources[index], least, most - least});
        for (int i = 0; i < batch; ++i) term.offsets[i] = own[i] - least;
        job.longest_delay = std::max(job.longest_delay, most);
    }
    jobs.push_back(job);
    longest_shift = std::max<Count>(longest_shift, job.longest_shift);
    return true;
}

DelayPlan::DelayPlan(DispersedBand band, std::vector<double> dms, Count downsampling, bool exact)
    : band_(std::move(band)), dms_(std::move(dms)), falling_channels_(band_.frequencies.size()) {
    band_.tsamp *= static_cast<double>(downsampling);
    // One order of summation gives rising and falling bands the same bits.
    std::iota(falling_channels_.begin(), falling_channels_.end(), 0);
    std::ranges::stable_sort(falling_channels_, std::greater(), [&](int i) { return band_.frequencies[i]; });
    if (exact || band_.sweep(1) == 0) return;
    for (Count sub_bands = 4; sub_bands <= std::ssize(falling_channels_) / 4; sub_bands *= 2) {
        Split split = split_into(sub_bands);
        if (cost(split) < cost(split_)) split_ = std::move(split);
    }
}

Count DelayPlan::delay(double dm, double frequency) const {
    return std::llround(band_.delay(dm, frequency));
}

DelayPlan::Split DelayPlan::split_into(Count sub_bands) const {
    Split split;
    // Sub-bands of equal sweep, not equal width, have equal errors.
    const double sweep_each = band_.sweep(1) / static_cast<double>(sub_bands);
    Count latest = -1;
    for (const int channel : falling_channels_) {
        const Count own =
            std::min(static_cast<Count>(band_.delay(1, band_.frequencies[channel]) / sweep_each), sub_bands - 1);
        if (std::exchange(latest, own) != own) split.sub_bands.emplace_back();
        split.sub_bands.back().push_back(channel);
    }
    const double dm_span = 2 * sub_band_error / sweep_each;
    for (auto first = dms_.begin(); first != dms_.end();) {
        const auto end = std::upper_bound(first, dms_.end(), *first + dm_span);
        Count count = end - first;
        if (count > half_batch && end != dms_.end()) count -= count % half_batch;
        split.groups.push_back({first - dms_.begin(), count});
        first += count;
    }
    return split;
}

Count DelayPlan::cost(const Split& split) const {
    const Count channels = std::ssize(falling_channels_);
    if (split.groups.empty()) return round_up(std::ssize(dms_), half_batch) * channels;
    Count reads = round_up(std::ssize(split.groups), half_batch) * channels;
    for (const Range group : split.groups) {
        reads += (round_up(group.count, half_batch) + storing_cost) * std::ssize(split.sub_bands);
    }
    return reads;
}

Count DelayPlan::spread() const {
    Count widest = 0;
    for (const Range group : split_.groups) {
        widest = std::max(widest, delay(dms_[group.end() - 1] - dms_[group.first], band_.lowest) + 2);
    }
    return widest;
}

Count DelayPlan::table_bytes() const {
    // Trials of a list may be so far apart that each is a job.
    const Count channels = std::ssize(falling_channels_);
    const bool close = delay(dms_.back() - dms_.front(), band_.lowest) < 8 * std::ssize(dms_);
    const Count terms = close ? cost(split_) / half_batch : std::min(cost(split_), std::ssize(dms_) * channels);
    return terms * static_cast<Count>(sizeof(DelaySums::Term));
}

std::vector<DelaySums> DelayPlan::steps() const {
    const auto& frequencies = band_.frequencies;
    if (split_.groups.empty()) {
        DelaySums direct;
        direct.add({falling_channels_, 0, 1, std::ssize(dms_),
                    [&](Count trial, Count term) { return delay(dms_[trial], frequencies[falling_channels_[term]]); }});
        return {direct};
    }

    const auto middle_dm = [&](Range group) { return (dms_[group.first] + dms_[group.end() - 1]) / 2; };
    // How much later than at its group's middle DM a trial reads a sub-band.
    const auto shift = [&](Range group, Count trial, Count sub_band) {
        const auto& channels = split_.sub_bands[sub_band];
        const double offset = dms_[group.first + trial] - middle_dm(group);
        return std::llround(
            (band_.delay(offset, frequencies[channels.front()]) + band_.delay(offset, frequencies[channels.back()])) /
            2);
    };
    // A partial sum starts where its group's first trial reads it, so the second step needs few rows beyond its own.
    const auto start = [&](Range group, Count sub_band) {
        const double top = frequencies[split_.sub_bands[sub_band].front()];
        return std::max<Count>(shift(group, 0, sub_band), -delay(middle_dm(group), top));
    };

    const Count sub_bands = std::ssize(split_.sub_bands);
    DelaySums within;
    for (Count sub_band = 0; sub_band < sub_bands; ++sub_band) {
        const auto& channels = split_.sub_bands[sub_band];
        std::vector<Count> starts;
        starts.reserve(split_.groups.size());
        for (const Range group : split_.groups) starts.push_back(start(group, sub_band));
        within.add({channels, sub_band, sub_bands, std::ssize(split_.groups), [&](Count group, Count term) {
                        return delay(middle_dm(split_.groups[group]), frequencies[channels[term]]) + starts[group];
                    }});
    }
    DelaySums across;
    std::vector<int> partials(sub_bands);
    std::iota(partials.begin(), partials.end(), 0);
    for (const Range group : split_.groups) {
        across.add({partials, group.first, 1, group.count, [&](Count trial, Count sub_band) {
                        return std::max<Count>(shift(group, trial, sub_band) - start(group, sub_band), 0);
                    }});
        for (int& partial : partials) partial += static_cast<int>(sub_bands);
    }
    return {within, across};
}

}  // namespace skymill
