#include "stages/pulsars/folder.h"

#include <cmath>
#include <numeric>

#include "stages/bursts/dispersion.h"
#include "stages/pulsars/peaks.h"

namespace skymill {
namespace {

/// The samples of a chunk in all channels of a sub-band, which bounds the loop of one work-item.
constexpr Count most_samples_each = 16384;
constexpr Count longest_chunk = 4096;
constexpr Count most_chunks_at_once = 128;
/// Delays are in this many parts of a sample.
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
    const long double rate = (turns_at(first_row + layout.chunk) - turns_at(first_row)) / layout.chunk;
    return {in_fixed_point(turns_at(first_row)), in_fixed_point(rate / delay_units),
            static_cast<std::uint64_t>(std::llround(0x1p32L / (rate * layout.bins)))};
}

Count profile_bytes(const FoldLayout& layout) {
    return layout.subbands() * layout.bins * Count{sizeof(FoldCell)};
}

}  // namespace

FoldLayout::FoldLayout(const StreamInfo& stream, Count phase_bins, Count most_subints, Count most_subbands)
    : time(stream.axes[0]), bins(phase_bins) {
    const Axis band = stream.has("channel") ? stream.axis("channel") : Axis{};
    channels.resize(band.length);
    std::iota(channels.begin(), channels.end(), 0);
    std::ranges::stable_sort(channels, {}, [&](int channel) { return band.at(channel); });
    for (const int channel : channels) frequencies.push_back(band.at(channel));
    const Count subbands = std::min(most_subbands, band.length);
    for (Count i = 0; i <= subbands; ++i) subband_starts.push_back(static_cast<int>(i * band.length / subbands));

    const Count longest = std::clamp<Count>(most_samples_each / ceil_div(band.length, subbands), 16, longest_chunk);
    const Count shortest_subint = ceil_div(time.length, most_subints);
    const Count chunks = ceil_div(shortest_subint, longest);
    chunk = ceil_div(shortest_subint, chunks);
    subint_length = chunk * chunks;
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

FoldCube FoldLayout::empty_cube() const {
    FoldCube cube{bins};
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
    for (std::size_t i = 0; i < ephemerides_.size(); ++i) cubes_.push_back(layout.empty_cube());
}

Count Folder::scratch_bytes(const FoldLayout& layout, Count ephemerides, Count rows) {
    const Count chunks = std::min(ceil_div(std::min(rows, layout.subint_length), layout.chunk), most_chunks_at_once);
    const Count channels = std::ssize(layout.channels);
    return (chunks + ephemerides) * profile_bytes(layout) +
           ephemerides * (8 * channels + chunks * Count{sizeof(Clock)}) + 4 * (channels + layout.subbands() + 1);
}

void Folder::start(Work& work) {
    const Range beams{work.tile.first("beam"), work.inputs[0].info->split("beam").length};
    active_.clear();
    std::vector<Count> delays;
    for (Count i = 0; i < std::ssize(ephemerides_); ++i) {
        if (overlap(beams, {ephemerides_[i].beam, 1}).empty()) continue;
        active_.push_back(i);
        for (Count index = 0; index < std::ssize(layout_.channels); ++index) {
            const double seconds = layout_.delay(index, ephemerides_[i].dm, dispersion_constant_);
            delays.push_back(std::llround(seconds / layout_.time.step * delay_units));
        }
    }
    delays_ = work.device.constant(delays);
    channels_ = work.device.constant(layout_.channels);
    subband_starts_ = work.device.constant(layout_.subband_starts);
}

void Folder::process(Work& work) {
    for (Count first = work.rows.first; first < work.rows.end() && !active_.empty();) {
        const Count end = std::min(
            {work.rows.end(), round_up(first + 1, layout_.subint_length), first + most_chunks_at_once * layout_.chunk});
        fold_rows(work, between(first, end));
        first = end;
    }
}

void Folder::finish() {
    delays_ = channels_ = subband_starts_ = {};
}

void Folder::fold_rows(Work& work, Range rows) {
    const View& in = work.inputs[0];
    const Count chunks = ceil_div(rows.count, layout_.chunk);
    const Count channels = std::ssize(layout_.channels);
    const Count cells = layout_.subbands() * layout_.bins;
    std::vector<Clock> clocks;
    for (const Count index : active_) {
        for (Count first = rows.first; first < rows.end(); first += layout_.chunk) {
            clocks.push_back(clock_of(ephemerides_[index], layout_, first));
        }
    }
    const Buffer clocks_on_device = work.device.constant(clocks);
    const Range total_bytes{0, std::ssize(active_) * profile_bytes(layout_)};
    const Buffer partial = work.device.allocate(chunks * profile_bytes(layout_));
    const Buffer totals = work.device.allocate(total_bytes.count);
    const ProgramSource program{"fold.cl"};
    for (Count i = 0; i < std::ssize(active_); ++i) {
        const Count beam = ephemerides_[active_[i]].beam - work.tile.first("beam");
        work.launch(program, "fold_chunks", {{layout_.bins, layout_.subbands(), chunks}, {64, 1, 1}},
                    {in.data + (beam * channels * in.pitch + rows.first - in.rows.first), in.pitch, rows.count,
                     static_cast<int>(layout_.chunk), Slice{clocks_on_device, i * chunks}, subband_starts_, channels_,
                     Slice{delays_, i * channels}, static_cast<int>(layout_.bins), partial});
        work.launch(program, "fold_add_chunks", Grid::over(cells, 64),
                    {partial, cells, static_cast<int>(chunks), Slice{totals, i * cells}});
    }
    const Count subint = rows.first / layout_.subint_length;
    work.downloads.fetch(totals, total_bytes, [this, active = active_, subint, cells](auto bytes) {
        const auto* from = reinterpret_cast<const FoldCell*>(bytes.data());
        for (const Count index : active) {
            for (FoldCell& cell : std::span(cubes_[index].cells).subspan(subint * cells, cells)) {
                cell.sum += from->sum;
                cell.count += from->count;
                ++from;
            }
        }
    });
}

}  // namespace skymill
