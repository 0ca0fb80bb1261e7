// Epoch folding (Lorimer & Kramer 2005, Handbook of Pulsar Astronomy, chapter 7): every sample is added to the bin of
// its pulse phase, in a cube of sub-integrations and sub-bands. The channels are first summed into sub-bands, once for
// each group of targets. The host computes the phase in extended precision at the
// start of each run of rows, and fold.cl advances it evenly within the run.
//
// A call needs no rows but its own. Where a sweep crosses from one call into the next, each folds its own channels.

#include "stages/folding/fold_accumulator.h"

#include <cmath>

#include "astro/constants.h"
#include "core/thread_pool.h"
#include "stages/folding/phase_runs.h"

namespace skymill {
namespace {

/// Appends the runs that cover `slab`, which is in downsampled rows.
void add_target_runs(std::vector<PhaseRun>& runs, const FoldTarget& target, const FoldLayout& layout, Range slab) {
    const long double step = layout.time.step * static_cast<double>(target.downsampling);
    const auto turns_at = [&](Count row) {
        return layout.turns(target, (static_cast<long double>(row) + 0.5L) * step);
    };
    // Within a run, the phase stays within a twentieth of a row of the straight line.
    const double curvature = target.most_acceleration(layout.duration()) / (2 * light_speed);
    Count length = 1 << 16;
    while (length > 64 && curvature * step * static_cast<long double>(length * length) > 0.2L) length /= 2;
    add_phase_runs(runs, slab, length, target.bins, [&](Count first) {
        const long double turns = turns_at(first);
        return EvenPhase{turns, (turns_at(first + length) - turns) / static_cast<long double>(length)};
    });
}

/// The room for sub-band series, in cells. It holds those of one group at least, and is a part of the block's size.
Count series_cells(const FoldLayout& layout, Count rows) {
    const Count groups = std::clamp<Count>(std::ssize(layout.channels) / layout.subbands() / 4, 1, 16);
    return groups * layout.subbands() * 2 * round_up(std::min(rows, layout.subint_length), fold_strip);
}

/// The room for the profiles of a sub-integration, in cells. It is small beside the recording.
Count total_cells(const FoldLayout& layout, Count targets, Count most_bins, double share = 1) {
    const Count each = layout.subbands() * most_bins;
    const Count modest = std::min(layout.time.length * std::ssize(layout.channels) / 64, Count{8} << 20);
    return std::max(each, std::min(targets * each, static_cast<Count>(share * static_cast<double>(modest))));
}

}  // namespace

FoldAccumulator::FoldAccumulator(const FoldLayout& layout, std::vector<FoldTarget> targets, Count most_bins,
                                 double dispersion_constant, double share)
    : layout_(layout),
      targets_(std::move(targets)),
      room_(total_cells(layout, std::ssize(targets_), most_bins, share)),
      groups_(fold_groups(layout, targets_, dispersion_constant)),
      cubes_(targets_.size()) {
    parallel_for(std::ssize(targets_), [&](Count i) { cubes_[i] = layout.empty_cube(targets_[i]); });
}

Count FoldAccumulator::scratch_bytes(const FoldLayout& layout, Count targets, Count most_bins, const Extent& extent) {
    // The downsampled levels together have as many cells as the input has samples.
    const Count levels = layout.most_downsampling > 1 ? (extent.rows + 8) * extent.inputs[0].row_size() : 0;
    const Count cells = levels + series_cells(layout, extent.rows) + total_cells(layout, targets, most_bins);
    const Count groups = std::ssize(layout.channels) > layout.subbands() ? targets : std::min<Count>(targets, 8);
    return cells * Count{sizeof(FoldCell)} + 4 * (groups + 1) * std::ssize(layout.channels) +
           targets * (8 * layout.subbands() + 256);
}

Count FoldAccumulator::cells_of(Range targets) const {
    const Active& last = active_[targets.end() - 1];
    return last.first_cell + layout_.subbands() * targets_[last.target].bins;
}

void FoldAccumulator::start(Work& work) {
    const Range beams{work.tile.first("beam"), work.inputs[0].info->split("beam").length};
    active_.clear();
    active_groups_.clear();
    sets_.clear();
    std::vector<int> lags;
    std::vector<Count> delays;
    for (const FoldGroup& group : groups_) {
        if (overlap(beams, {group.beam, 1}).empty()) continue;
        lags.push_back(static_cast<int>(group.beam - beams.first));
        lags.insert(lags.end(), group.lags.begin(), group.lags.end());
        for (const FoldGroup::Member& member : group.members) {
            const Count used = sets_.empty() ? room_ : cells_of(sets_.back());
            const bool fits = used + layout_.subbands() * targets_[member.target].bins <= room_;
            if (!fits) sets_.push_back({std::ssize(active_), 0});
            ++sets_.back().count;
            active_.push_back({member.target, std::ssize(active_groups_), fits ? used : 0});
            for (const double delay : member.delays) delays.push_back(std::llround(delay * fold_delay_units));
        }
        active_groups_.push_back(&group);
    }
    if (active_.empty()) return;
    lags_ = work.device.constant(lags);
    delays_ = work.device.constant(delays);
    channels_ = work.device.constant(layout_.channels);
    subband_starts_ = work.device.constant(layout_.subband_starts);
    totals_ = work.device.allocate(room_ * Count{sizeof(FoldCell)});
    work.device.compute_queue().fill(totals_, {0, room_ * Count{sizeof(FoldCell)}});
}

void FoldAccumulator::process(Work& work) {
    if (active_.empty()) return;
    const std::vector<Level> levels = levels_of(work);
    for (Count first = work.rows.first; first < work.rows.end();) {
        const Count subint_end = std::min(round_up(first + 1, layout_.subint_length), layout_.time.length);
        const Range rows = between(first, std::min(work.rows.end(), subint_end));
        for (const Range set : sets_) {
            fold_set(work, levels, rows, set);
            // A single set stays on the device until its sub-integration is complete.
            if (sets_.size() > 1 || rows.end() == subint_end) fetch_set(work, first / layout_.subint_length, set);
        }
        first = rows.end();
    }
}

void FoldAccumulator::finish() {
    totals_ = lags_ = delays_ = channels_ = subband_starts_ = {};
}

std::vector<FoldAccumulator::Level> FoldAccumulator::levels_of(Work& work) const {
    const View& in = work.inputs[0];
    const Count lines = in.info->row_size();
    std::vector<Level> levels{{in.data, in.pitch, in.rows, 1}};
    while (levels.back().downsampling < active_groups_.back()->downsampling) {
        const Level finer = levels.back();
        const Range rows{finer.rows.first / 2, ceil_div(finer.rows.count, 2)};
        const Buffer sums = work.device.allocate(lines * rows.count * Count{sizeof(FoldCell)});
        const Count strips = ceil_div(rows.count, fold_strip);
        work.launch(fold_program(work.device), "fold_pairs", fold_grid(work.device, lines * strips),
                    {finer.data, finer.pitch, int{finer.downsampling > 1}, finer.rows.count, strips, sums});
        levels.push_back({{sums}, rows.count, rows, 2 * finer.downsampling});
    }
    return levels;
}

void FoldAccumulator::fold_set(Work& work, const std::vector<Level>& levels, Range rows, Range targets) {
    const Count room = series_cells(layout_, work.rows.count) / layout_.subbands();
    const Buffer series = work.device.allocate(room * layout_.subbands() * Count{sizeof(FoldCell)});
    for (Count first = targets.first; first < targets.end();) {
        const auto group_of = [&](Count index) { return active_groups_[active_[index].group]; };
        const Level& level = *std::ranges::find(levels, group_of(first)->downsampling, &Level::downsampling);
        const Range own = between(rows.first / level.downsampling, ceil_div(rows.end(), level.downsampling));
        // As many groups as fit go together. A lagging channel belongs to rows from before the call.
        Count lag = group_of(first)->longest_lag;
        Count end = first + 1;
        for (; end < targets.end() && group_of(end)->downsampling == level.downsampling; ++end) {
            if (active_[end].group == active_[end - 1].group) continue;
            const Count longer = std::max(lag, group_of(end)->longest_lag);
            if ((active_[end].group - active_[first].group + 1) * round_up(own.count + longer, fold_strip) > room)
                break;
            lag = longer;
        }
        const Range reached = between(own.first - lag, own.end());
        for (Count row = reached.first; row < reached.end(); row += room) {
            fold_slab(work, level, own, overlap({row, room}, reached), between(first, end), series);
        }
        first = end;
    }
}

void FoldAccumulator::fold_slab(Work& work, const Level& level, Range rows, Range slab, Range targets,
                                const Buffer& series) {
    const Count channels = std::ssize(layout_.channels);
    const auto subbands = static_cast<int>(layout_.subbands());
    const Range groups = between(active_[targets.first].group, active_[targets.end() - 1].group + 1);
    const Count strips = ceil_div(slab.count, fold_strip);
    const Count bundle = fold_bundle(work.device, groups.count);
    work.launch(fold_program(work.device, bundle), "fold_subbands",
                fold_grid(work.device, strips * subbands * ceil_div(groups.count, bundle)),
                {level.data + (rows.first - level.rows.first), level.pitch, int{level.downsampling > 1}, rows.count,
                 slab.first - rows.first, static_cast<int>(strips), static_cast<int>(groups.count), subband_starts_,
                 subbands, channels_, Slice{lags_, groups.first * (channels + 1)}, series});

    std::vector<FoldTask> tasks;
    std::vector<PhaseRun> runs;
    for (const Active& active : std::span(active_).subspan(targets.first, targets.count)) {
        const FoldTarget& target = targets_[active.target];
        const auto first_run = static_cast<int>(runs.size());
        add_target_runs(runs, target, layout_, slab);
        tasks.push_back({active.first_cell, static_cast<int>(active.group - groups.first),
                         static_cast<int>(target.bins), first_run, static_cast<int>(runs.size()) - first_run});
    }
    work.launch(fold_program(work.device), "fold_phases", fold_grid(work.device, targets.count * subbands),
                {series, strips * fold_strip, static_cast<int>(targets.count), subbands, work.device.constant(tasks),
                 work.device.constant(runs), Slice{delays_, targets.first * subbands}, totals_});
}

void FoldAccumulator::fetch_set(Work& work, Count subint, Range targets) {
    const Range bytes{0, cells_of(targets) * Count{sizeof(FoldCell)}};
    const std::vector own(active_.begin() + targets.first, active_.begin() + targets.end());
    work.downloads.fetch(totals_, bytes, [this, own, subint](auto fetched) {
        parallel_for(std::ssize(own), [&](Count i) {
            const FoldCell* from = reinterpret_cast<const FoldCell*>(fetched.data()) + own[i].first_cell;
            FoldCube& cube = cubes_[own[i].target];
            const Count cells = layout_.subbands() * cube.bins;
            for (FoldCell& cell : std::span(cube.cells).subspan(subint * cells, cells)) cell += *from++;
        });
    });
    work.device.compute_queue().fill(totals_, bytes);
}

}  // namespace skymill
