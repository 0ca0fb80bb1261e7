// Cut-outs of bursts: the dedispersed dynamic spectrum (the waterfall) and the DM-time plane around each. They are the
// two pictures by which bursts are judged, by eye or by a classifier such as FETCH (Agarwal et al. 2020, MNRAS 497,
// 1661). The device sums the waterfall, and the host makes the DM-time plane by shifting the waterfall's sub-bands.

#include <cmath>
#include <cstring>

#include "candidates/burst.h"
#include "core/thread_pool.h"
#include "stages/dedispersion/dm_grid.h"
#include "stages/stage.h"
#include "stages/step.h"

namespace skymill {
namespace {

/// The trials of a DM-time cut-out; each moves the lowest channel by one pixel.
constexpr Count cutout_trials = 65;
/// The waterfall is summed this much wider on each side than it is shown, so that every trial has all its pixels.
constexpr Count margin_pixels = cutout_trials / 2;

struct CutoutShape {
    Count top = 0;
    Count sub_bands = 0;
    Count offsets = 0;

    Count summed_offsets() const { return offsets + 2 * margin_pixels; }
    Count pixels() const { return sub_bands * summed_offsets(); }
};

struct Cutout {
    Count burst = 0;  ///< Its id.
    Count beam = 0;   ///< An index into the axis `beam`.
    double dm = 0;
    Count step = 1;  ///< How many rows of the stream are summed into a pixel.
    /// For each channel, the first row of the first pixel.
    std::vector<Count> starts;
    Range rows;
    /// The sum and the count of each pixel, in turn.
    std::vector<float> sums;
};

class Cutouts : public Operator {
public:
    Cutouts(StreamInfo stream, CutoutShape shape) : stream_(std::move(stream)), shape_(shape) {}

    Count scratch_bytes(const Extent& /*extent*/) const override {
        return shape_.top * (shape_.pixels() + channels().length) * 8;
    }

    void take_tables(const std::vector<const Table*>& tables) override {
        const Table& bursts = *tables[0];
        if (channels().length > 1) band_.emplace(stream_, bursts.observation.dispersion_constant);
        for (const Burst& burst : burst_format().rows(bursts)) {
            if (!burst.interference && std::ssize(cutouts_) < shape_.top) cutouts_.push_back(place(burst));
        }
    }

    std::optional<std::vector<Range>> wanted_rows() const override {
        std::vector<Range> wanted;
        wanted.reserve(cutouts_.size());
        for (const Cutout& cutout : cutouts_) wanted.push_back(overlap(cutout.rows, {0, stream_.rows()}));
        return wanted;
    }

    void start(Work& work) override {
        if (cutouts_.empty()) return;
        std::vector<Count> starts;
        for (const Cutout& cutout : cutouts_) starts.insert(starts.end(), cutout.starts.begin(), cutout.starts.end());
        starts_ = work.device.constant(starts);
        const Count bytes = std::ssize(cutouts_) * shape_.pixels() * 8;
        sums_ = work.device.allocate(bytes);
        work.device.compute_queue().fill(sums_, {0, bytes});
    }

    void process(Work& work) override {
        const Count count = channels().length;
        for (Count i = 0; i < std::ssize(cutouts_); ++i) {
            const Cutout& cutout = cutouts_[i];
            if (!in_tile(work, cutout) || overlap(cutout.rows, work.rows).empty()) continue;
            work.launch({"cutouts.cl"}, "add_to_waterfall", Grid::over(shape_.pixels(), 64),
                        view_arguments(work, {(cutout.beam - work.tile.first("beam")) * count, count, shape_.sub_bands,
                                              shape_.summed_offsets(), cutout.step, Slice{starts_, i * count},
                                              Slice{sums_, i * shape_.pixels()}}));
        }
    }

    void finish(Work& work) override {
        const Count bytes = shape_.pixels() * 8;
        for (Count i = 0; i < std::ssize(cutouts_); ++i) {
            if (!in_tile(work, cutouts_[i])) continue;
            work.downloads.fetch(sums_, {i * bytes, bytes}, [&sums = cutouts_[i].sums](auto fetched) {
                sums.resize(fetched.size() / 4);
                std::memcpy(sums.data(), fetched.data(), fetched.size());
            });
        }
        starts_ = sums_ = {};
    }

    Table table(int /*index*/) override {
        const Axis candidates{"candidate", std::ssize(cutouts_)};
        const Count middle = shape_.offsets / 2;
        const Axis offsets{.name = "offset", .length = shape_.offsets, .origin = -static_cast<double>(middle)};
        const Axis bands = sub_band_axis();
        const Count trials = band_ ? cutout_trials : 1;
        Array waterfalls{"waterfall", {candidates, bands, offsets}};
        Array dm_times{"dm_time", {candidates, {"trial", trials}, offsets}};
        waterfalls.values.resize(candidates.length * bands.length * offsets.length);
        dm_times.values.resize(candidates.length * trials * offsets.length);
        parallel_for(candidates.length, [&](Count i) {
            for (Count band = 0; band < bands.length; ++band) {
                add_up(cutouts_[i], bands, {band, 1}, 0,
                       &waterfalls.values[(i * bands.length + band) * offsets.length]);
            }
            for (Count trial = 0; trial < trials; ++trial) {
                add_up(cutouts_[i], bands, {0, bands.length}, trial - trials / 2,
                       &dm_times.values[(i * trials + trial) * offsets.length]);
            }
        });
        std::vector<BurstCutout> rows;
        for (const Cutout& cutout : cutouts_) {
            const auto step = static_cast<double>(cutout.step);
            const double reach = band_ ? margin_pixels * step / band_->sweep(1) : 0;
            rows.push_back({cutout.burst, step * stream_.axes[0].step, cutout.dm - reach, cutout.dm + reach});
        }
        return {.columns = burst_cutout_format().columns(rows),
                .arrays = {std::move(waterfalls), std::move(dm_times)},
                .observation = stream_.observation};
    }

private:
    const Axis& channels() const { return stream_.axes.back(); }

    static bool in_tile(const Work& work, const Cutout& cutout) {
        return work.tile.axis.empty() || !overlap(work.tile.range, {cutout.beam, 1}).empty();
    }

    /// Chooses the pixels so that the pulse takes about two of them, with its centre in the one at offset 0.
    Cutout place(const Burst& burst) const {
        const Axis& time = stream_.axes[0];
        const std::vector<double> beams = stream_.has("beam") ? stream_.axis("beam").coordinates() : std::vector{0.0};
        const auto beam = std::ranges::find(beams, burst.beam);
        if (beam == beams.end()) fail("a burst is in beam {}, which the stream to cut from lacks", burst.beam);
        Cutout cutout{burst.id, beam - beams.begin(), burst.dm,
                      std::max<Count>(std::llround(burst.width / time.step) / 2, 1)};
        const auto centre = static_cast<Count>(std::floor((burst.time - time.origin) / time.step + 0.25));
        const Count first = centre - (margin_pixels + shape_.offsets / 2) * cutout.step;
        const double dm = std::isnan(cutout.dm) ? 0 : cutout.dm;
        for (Count channel = 0; channel < channels().length; ++channel) {
            cutout.starts.push_back(first + (band_ ? std::llround(band_->delay(dm, channels().at(channel))) : 0));
            cutout.rows = hull(cutout.rows, {cutout.starts.back(), shape_.summed_offsets() * cutout.step});
        }
        cutout.sums.resize(2 * shape_.pixels());
        return cutout;
    }

    Axis sub_band_axis() const {
        Axis axis{"channel", shape_.sub_bands, channels().unit};
        for (Count band = 0; band < axis.length; ++band) {
            const Count end = (band + 1) * channels().length / axis.length;
            axis.values.push_back((channels().at(band * channels().length / axis.length) + channels().at(end - 1)) / 2);
        }
        return axis;
    }

    /// Fills one line of a picture, at `out`, with the sum of the `chosen` sub-bands, scaled to unit noise. They are
    /// shifted as for a trial DM at which the lowest channel arrives `sweep` pixels later than at the burst's own.
    void add_up(const Cutout& cutout, const Axis& bands, Range chosen, Count sweep, float* out) const {
        std::vector<float> totals(2 * shape_.offsets);
        for (Count band = chosen.first; band < chosen.end(); ++band) {
            const double share = sweep == 0 ? 0 : band_->delay(1, bands.at(band)) / band_->sweep(1);
            const Count shift = margin_pixels + std::llround(static_cast<double>(sweep) * share);
            const float* own = &cutout.sums[2 * (band * shape_.summed_offsets() + shift)];
            for (std::size_t i = 0; i < totals.size(); ++i) totals[i] += own[i];
        }
        for (Count i = 0; i < shape_.offsets; ++i) out[i] = totals[2 * i] / std::sqrt(totals[2 * i + 1]);
    }

    StreamInfo stream_;
    CutoutShape shape_;
    /// Absent if the stream has only one channel.
    std::optional<DispersedBand> band_;
    std::vector<Cutout> cutouts_;
    Buffer starts_;
    Buffer sums_;
};

void plan_cutouts(StageContext& context) {
    const Parameters& parameters = context.parameters;
    context.require_table(0, table_kind::bursts, "single_pulse");
    const TableId bursts = context.table(0);
    const StreamInfo& info = context.info(1);
    require_filterbank(info);
    const Count channels = info.axes.back().length;
    if (info.row_size() != info.split("beam").length * channels) {
        fail("it needs one spectrum for each beam, and its input is {}; put `intensity` before it",
             describe_shape(info.axes));
    }
    const CutoutShape shape{parameters.integer("top"), std::min(parameters.integer("subbands"), channels),
                            parameters.integer("offsets")};
    const Contract contract{.inputs = {{context.stream(1), {}, Layout::series}},
                            .table_inputs = {bursts},
                            .table_outputs = {burst_cutout_schema(context.graph.schema(bursts).type.search)},
                            .independent_axes = {"beam"}};
    context.publish(context.graph.add(contract, std::make_unique<Cutouts>(info, shape)).tables[0]);
}

}  // namespace

StageType cutouts_stage() {
    const auto count = [](const char* name, const char* value, const char* help, double least, double most) {
        return Parameter{name, Parameter::Kind::integer, value, help, "", {}, least, most};
    };
    return {.name = "cutouts",
            .summary =
                "A dedispersed waterfall and a DM-time plane around each of the strongest bursts that are not "
                "interference, as in 'from: [bursts, clean]'. It reads those parts of the recording again.",
            .parameters = {count("top", "16", "How many bursts get cut-outs.", 0, 1000),
                           count("subbands", "64", "The most rows of a waterfall.", 1, 256),
                           count("offsets", "128", "Pixels along time, each half as wide as the burst.", 8, 512)},
            .plan = plan_cutouts,
            .least_inputs = 2,
            .most_inputs = 2};
}

}  // namespace skymill
