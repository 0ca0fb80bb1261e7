#include "stages/folding/fold_accumulator.h"

#include <cmath>
#include <numeric>

#include "astro/dispersion.h"
#include "stages/pulsars/peaks.h"

namespace skymill {
namespace {

constexpr Count chunk_rows = 2048;
constexpr Count most_chunks_at_once = 64;
/// The delays of sub-bands are in this many parts of a sample.
constexpr double delay_units = 256;

/// As in fold.cl.
struct Clock {
    std::uint64_t phase;
    std::uint64_t rate;
    std::uint64_t bin_width;
};

std::uint64_t in_fixed_point(long double turns) {
    return static_cast<std::uint64_t>(std::ldexp(turns - std::floor(turns), 63)) << 1;
}

/// Phase is 0 where the stream begins, half a sample before the centre of its first.
Clock clock_of(const Ephemeris& ephemeris, const FoldLayout& layout, Count first_row) {
    const long double middle = layout.duration() / 2;
    const long double curvature = ephemeris.acceleration / (2 * light_speed);
    const auto turns_at = [&](Count row) {
        const long double time = (static_cast<long double>(row) + 0.5L) * layout.time.step;
        return time * (1 - curvature * (time - 2 * middle)) / ephemeris.period;
    };
    const long double rate = (turns_at(first_row + chunk_rows) - turns_at(first_row)) / chunk_rows;
    return {in_fixed_point(turns_at(first_row)), in_fixed_point(rate / delay_units),
            static_cast<std::uint64_t>(std::llround(0x1p32L / (rate * layout.bins)))};
}

Count profile_bytes(const FoldLayout& layout) {
    return layout.subbands() * layout.bins * Count{sizeof(FoldCell)};
}

/// Chunks start at the same rows however the recording is cut into calls; the first may lie before it.
Range chunks_reached(Range rows, Count longest_lag) {
    const Count earliest = rows.first - longest_lag;
    return between(earliest < 0 ? -ceil_div(-earliest, chunk_rows) : earliest / chunk_rows,
                   ceil_div(rows.end(), chunk_rows));
}

/// With room for the chunks that the ends of the rows and their lags reach into.
Count chunks_at_once(const FoldLayout& layout, Count rows) {
    return std::min(std::min(rows, layout.subint_length) / chunk_rows + 3, most_chunks_at_once);
}

/// As `delays` of fold.cl.
std::vector<Count> delays_of(const Ephemeris& ephemeris, const FoldLayout& layout, double dispersion_constant) {
    std::vector<Count> delays(layout.channels.size());
    const auto rows = [&](Count index) {
        return layout.delay(index, ephemeris.dm, dispersion_constant) / layout.time.step;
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

FoldLayout::FoldLayout(const StreamInfo& stream, Count phase_bins, Count most_subints, Count most_subbands)
    : time(stream.axes[0]), bins(phase_bins), subint_length(ceil_div(time.length, most_subints)) {
    const Axis band = stream.has("channel") ? stream.axis("channel") : Axis{};
    channels.resize(band.length);
    std::iota(channels.begin(), channels.end(), 0);
    std::ranges::stable_sort(channels, {}, [&](int channel) { return band.at(channel); });
    for (const int channel : channels) frequencies.push_back(band.at(channel));
    const Count subbands = std::min(most_subbands, band.length);
    for (Count i = 0; i <= subbands; ++i) subband_starts.push_back(static_cast<int>(i * band.length / subbands));
}

double FoldLayout::delay(Count index, double dm, double dispersion_constant) const {
    if (frequencies.size() == 1) return 0;
    return dispersion_delay(dm, frequencies[index], frequencies.back(), dispersion_constant);
}

Axis FoldLayout::subint_axis() const {
    Axis axis{"subint", subints(), "s"};
    for (Count first = 0; first < time.length; first += subint_length) {
        const Count end = std::min(first + subint_length, time.length);
        axis.values.push_back(time.origin + time.step * static_cast<double>(first + end) / 2);
    }
    return axis;
}

Axis FoldLayout::subband_axis() const {
    Axis axis{"subband", subbands(), "MHz"};
    for (Count i = 0; i < subbands(); ++i) {
        axis.values.push_back((frequencies[subband_starts[i]] + frequencies[subband_starts[i + 1] - 1]) / 2);
    }
    return axis;
}

FoldCube FoldLayout::empty_cube(double period) const {
    FoldCube cube{bins, duration() / period};
    for (const double middle : subint_axis().values) cube.subints.push_back((middle - time.origin) / duration());
    const double sweep = delay(0, 1, 1);
    for (Count i = 0; i < subbands(); ++i) {
        double sum = 0;
        for (int index = subband_starts[i]; index < subband_starts[i + 1]; ++index) sum += delay(index, 1, 1);
        cube.subbands.push_back(sweep > 0 ? sum / (subband_starts[i + 1] - subband_starts[i]) / sweep : 0);
    }
    cube.cells.resize(subints() * subbands() * bins);
    return cube;
}

Folder::Folder(const FoldLayout& layout, std::vector<Ephemeris> ephemerides, double dispersion_constant)
    : layout_(layout), ephemerides_(std::move(ephemerides)), dispersion_constant_(dispersion_constant) {
    for (const Ephemeris& ephemeris : ephemerides_) cubes_.push_back(layout.empty_cube(ephemeris.period));
}

Count Folder::scratch_bytes(const FoldLayout& layout, Count ephemerides, Count rows) {
    const Count entries = std::ssize(layout.channels) + layout.subbands() + 1;
    return (chunks_at_once(layout, rows) + ephemerides) * profile_bytes(layout) + (8 * ephemerides + 4) * entries +
           ephemerides * (layout.time.length / chunk_rows + 3) * Count{sizeof(Clock)};
}

void Folder::start(Work& work) {
    const Range beams{work.tile.first("beam"), work.inputs[0].info->split("beam").length};
    active_.clear();
    std::vector<Count> all_delays;
    for (Count i = 0; i < std::ssize(ephemerides_); ++i) {
        if (overlap(beams, {ephemerides_[i].beam, 1}).empty()) continue;
        const std::vector<Count> delays = delays_of(ephemerides_[i], layout_, dispersion_constant_);
        active_.push_back(
            {i, std::ranges::max(std::span(delays).first(layout_.channels.size())), std::ssize(all_delays)});
        all_delays.insert(all_delays.end(), delays.begin(), delays.end());
    }
    delays_ = work.device.constant(all_delays);
    channels_ = work.device.constant(layout_.channels);
    subband_starts_ = work.device.constant(layout_.subband_starts);
}

void Folder::process(Work& work) {
    for (Count first = work.rows.first; first < work.rows.end() && !active_.empty();) {
        const Count end = std::min(work.rows.end(), round_up(first + 1, layout_.subint_length));
        fold_rows(work, between(first, end));
        first = end;
    }
}

void Folder::finish() {
    delays_ = channels_ = subband_starts_ = {};
}

void Folder::fold_one(Work& work, Range rows, const Active& active, const Slice& clocks, const Slice& totals) {
    const View& in = work.inputs[0];
    const Ephemeris& ephemeris = ephemerides_[active.index];
    const Count lanes = work.device.is_cpu() ? 1 : 256;
    const ProgramSource program = ProgramSource{"fold.cl"}.define("CHUNK", chunk_rows).define("LANES", lanes);
    const Count cells = layout_.subbands() * layout_.bins;
    const Count beam = ephemeris.beam - work.tile.first("beam");
    const Slice input = in.data + (beam * std::ssize(layout_.channels) * in.pitch + rows.first - in.rows.first);
    const Count at_once = chunks_at_once(layout_, work.rows.count);
    const Buffer partial = work.device.allocate(at_once * profile_bytes(layout_));

    const Range chunks = chunks_reached(rows, active.longest_lag);
    for (Count done = 0; done < chunks.count; done += at_once) {
        const Count count = std::min(at_once, chunks.count - done);
        work.launch(program, "fold_chunks", Grid::of_groups(count * layout_.subbands(), lanes),
                    {input, in.pitch, rows.count, (chunks.first + done) * chunk_rows - rows.first, active.longest_lag,
                     clocks + done, subband_starts_, static_cast<int>(layout_.subbands()), channels_,
                     Slice{delays_, active.first_delay}, static_cast<int>(layout_.bins), partial});
        work.launch(program, "fold_add_chunks", Grid::over(cells, 64),
                    {partial, cells, static_cast<int>(count), totals});
    }
}

void Folder::fold_rows(Work& work, Range rows) {
    const Count cells = layout_.subbands() * layout_.bins;
    const Range total_bytes{0, std::ssize(active_) * profile_bytes(layout_)};
    const Buffer totals = work.device.allocate(total_bytes.count);
    work.device.compute_queue().fill(totals, total_bytes);
    std::vector<Clock> clocks;
    std::vector<Count> first_clocks;
    for (const Active& active : active_) {
        first_clocks.push_back(std::ssize(clocks));
        const Range chunks = chunks_reached(rows, active.longest_lag);
        for (Count chunk = chunks.first; chunk < chunks.end(); ++chunk) {
            clocks.push_back(clock_of(ephemerides_[active.index], layout_, chunk * chunk_rows));
        }
    }
    const Buffer on_device = work.device.constant(clocks);
    for (Count i = 0; i < std::ssize(active_); ++i) {
        fold_one(work, rows, active_[i], {on_device, first_clocks[i]}, {totals, i * cells});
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
