// Epoch folding (Lorimer & Kramer 2005, Handbook of Pulsar Astronomy, chapter 7): every sample is added to the bin of
// its pulse phase, in a cube of sub-integrations and sub-bands. The phase follows a constant acceleration. The host
// computes it in extended precision at the start of each chunk of rows, and fold.cl advances it evenly within the
// chunk.

#include "stages/folding/fold_accumulator.h"

#include <cmath>

#include "astro/constants.h"

namespace skymill {
namespace {

constexpr Count chunk_rows = 2048;
constexpr Count most_chunks_at_once = 64;
/// The delays of sub-bands are in this many parts of a sample.
constexpr double delay_units = 256;

/// The pulse phase during one chunk, in fixed point. fold.cl has the same struct, and gives the units.
struct ChunkPhase {
    std::uint64_t phase;
    std::uint64_t rate;
    std::uint64_t bin_width;
};
static_assert(sizeof(ChunkPhase) == 24, "fold.cl reads it as it lies in memory");

std::uint64_t in_fixed_point(long double turns) {
    return static_cast<std::uint64_t>(std::ldexp(turns - std::floor(turns), 63)) << 1;
}

/// Phase is 0 where the stream begins, half a sample before the centre of its first.
ChunkPhase phase_of_chunk(const FoldTarget& target, const FoldLayout& layout, Count first_row) {
    const long double middle = layout.duration() / 2;
    const long double curvature = target.acceleration / (2 * light_speed);
    const auto turns_at = [&](Count row) {
        const long double time = (static_cast<long double>(row) + 0.5L) * layout.time.step;
        return time * (1 - curvature * (time - 2 * middle)) / target.period;
    };
    const long double rate = (turns_at(first_row + chunk_rows) - turns_at(first_row)) / chunk_rows;
    return {in_fixed_point(turns_at(first_row)), in_fixed_point(rate / delay_units),
            static_cast<std::uint64_t>(std::llround(0x1p32L / (rate * layout.bins)))};
}

Count profile_bytes(const FoldLayout& layout) {
    return layout.subbands() * layout.bins * Count{sizeof(FoldCell)};
}

/// The chunks to which `rows` contribute. Chunks start at fixed rows, so that sums do not depend on how the recording
/// is cut into calls. A lagging channel contributes to earlier chunks, the first of which may lie before row 0.
Range chunks_reached(Range rows, Count longest_lag) {
    const Count earliest = rows.first - longest_lag;
    return between(earliest < 0 ? -ceil_div(-earliest, chunk_rows) : earliest / chunk_rows,
                   ceil_div(rows.end(), chunk_rows));
}

/// How many chunks one launch folds. The three extra are for the partial chunks at both ends, and for the lags.
Count chunks_at_once(const FoldLayout& layout, Count rows) {
    return std::min(std::min(rows, layout.subint_length) / chunk_rows + 3, most_chunks_at_once);
}

/// The argument `delays` of fold.cl: each channel's lag behind its sub-band in rows, then each sub-band's delay in
/// `delay_units`.
std::vector<Count> delays_of(const FoldTarget& target, const FoldLayout& layout, double dispersion_constant) {
    std::vector<Count> delays(layout.channels.size());
    const auto rows = [&](Count index) {
        return layout.delay(index, target.dm, dispersion_constant) / layout.time.step;
    };
    for (Count subband = 0; subband < layout.subbands(); ++subband) {
        const Range members = between(layout.subband_starts[subband], layout.subband_starts[subband + 1]);
        double least = unknown_length;
        for (Count i = members.first; i < members.end(); ++i) least = std::min(least, rows(i));
        for (Count i = members.first; i < members.end(); ++i) delays[i] = std::llround(rows(i) - least);
        delays.push_back(std::llround(least * delay_units));
    }
    return delays;
}

}  // namespace

FoldAccumulator::FoldAccumulator(const FoldLayout& layout, std::vector<FoldTarget> targets, double dispersion_constant)
    : layout_(layout), targets_(std::move(targets)), dispersion_constant_(dispersion_constant) {
    for (const FoldTarget& target : targets_) cubes_.push_back(layout.empty_cube(target.period));
}

Count FoldAccumulator::scratch_bytes(const FoldLayout& layout, Count targets, Count rows) {
    const Count entries = std::ssize(layout.channels) + layout.subbands() + 1;
    return (chunks_at_once(layout, rows) + targets) * profile_bytes(layout) + (8 * targets + 4) * entries +
           targets * (layout.time.length / chunk_rows + 3) * Count{sizeof(ChunkPhase)};
}

void FoldAccumulator::start(Work& work) {
    const Range beams{work.tile.first("beam"), work.inputs[0].info->split("beam").length};
    active_.clear();
    std::vector<Count> all_delays;
    for (Count i = 0; i < std::ssize(targets_); ++i) {
        if (overlap(beams, {targets_[i].beam, 1}).empty()) continue;
        const std::vector<Count> delays = delays_of(targets_[i], layout_, dispersion_constant_);
        active_.push_back(
            {i, std::ranges::max(std::span(delays).first(layout_.channels.size())), std::ssize(all_delays)});
        all_delays.insert(all_delays.end(), delays.begin(), delays.end());
    }
    delays_ = work.device.constant(all_delays);
    channels_ = work.device.constant(layout_.channels);
    subband_starts_ = work.device.constant(layout_.subband_starts);
}

void FoldAccumulator::process(Work& work) {
    for (Count first = work.rows.first; first < work.rows.end() && !active_.empty();) {
        const Count end = std::min(work.rows.end(), round_up(first + 1, layout_.subint_length));
        fold_rows(work, between(first, end));
        first = end;
    }
}

void FoldAccumulator::finish() {
    delays_ = channels_ = subband_starts_ = {};
}

void FoldAccumulator::fold_one(Work& work, Range rows, const Active& active, const Slice& phases, const Slice& totals) {
    const View& in = work.inputs[0];
    const FoldTarget& target = targets_[active.index];
    const Count lanes = work.device.is_cpu() ? 1 : 256;
    const ProgramSource program = ProgramSource{"fold.cl"}
                                      .define("CHUNK", chunk_rows)
                                      .define("LANES", lanes)
                                      .define("CHUNK_PHASE_BYTES", sizeof(ChunkPhase));
    const Count cells = layout_.subbands() * layout_.bins;
    const Count beam = target.beam - work.tile.first("beam");
    const Slice input = in.data + (beam * std::ssize(layout_.channels) * in.pitch + rows.first - in.rows.first);
    const Count at_once = chunks_at_once(layout_, work.rows.count);
    const Buffer partial = work.device.allocate(at_once * profile_bytes(layout_));

    const Range chunks = chunks_reached(rows, active.longest_lag);
    for (Count done = 0; done < chunks.count; done += at_once) {
        const Count count = std::min(at_once, chunks.count - done);
        work.launch(program, "fold_chunks", Grid::of_groups(count * layout_.subbands(), lanes),
                    {input, in.pitch, rows.count, (chunks.first + done) * chunk_rows - rows.first, active.longest_lag,
                     phases + done, subband_starts_, static_cast<int>(layout_.subbands()), channels_,
                     Slice{delays_, active.first_delay}, static_cast<int>(layout_.bins), partial});
        work.launch(program, "fold_add_chunks", Grid::over(cells, 64),
                    {partial, cells, static_cast<int>(count), totals});
    }
}

void FoldAccumulator::fold_rows(Work& work, Range rows) {
    const Count cells = layout_.subbands() * layout_.bins;
    const Range total_bytes{0, std::ssize(active_) * profile_bytes(layout_)};
    const Buffer totals = work.device.allocate(total_bytes.count);
    work.device.compute_queue().fill(totals, total_bytes);
    std::vector<ChunkPhase> phases;
    std::vector<Count> first_phases;
    for (const Active& active : active_) {
        first_phases.push_back(std::ssize(phases));
        const Range chunks = chunks_reached(rows, active.longest_lag);
        for (Count chunk = chunks.first; chunk < chunks.end(); ++chunk) {
            phases.push_back(phase_of_chunk(targets_[active.index], layout_, chunk * chunk_rows));
        }
    }
    const Buffer on_device = work.device.constant(phases);
    for (Count i = 0; i < std::ssize(active_); ++i) {
        fold_one(work, rows, active_[i], {on_device, first_phases[i]}, {totals, i * cells});
    }
    const Count subint = rows.first / layout_.subint_length;
    work.downloads.fetch(totals, total_bytes, [this, active = active_, subint, cells](auto bytes) {
        const auto* from = reinterpret_cast<const FoldCell*>(bytes.data());
        for (const Active& one : active) {
            for (FoldCell& cell : std::span(cubes_[one.index].cells).subspan(subint * cells, cells)) {
                cell.sum += from->sum;
                cell.count += from->count;
                ++from;
            }
        }
    });
}

}  // namespace skymill
