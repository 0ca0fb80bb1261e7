// The series that fast folding searches. A fold adds up whatever a series holds, so its S/N can be trusted only in
// white noise. Four steps make it so, and ffa_series.cl has their kernels:
//
// 1. Single events, such as sparks and the edges of steps in gain, are clipped at every time scale. Each would
//    otherwise show at all long periods. A pulse that is clipped still reaches 5 sigma in each turn.
// 2. The baseline of `normalize` is put back.
// 3. The spectrum is divided by its own smooth level. That is the baseline which suits each period and width: it takes
//    nothing from white noise, and weights red noise down only as far as it is there.
// 4. The power of a Fourier bin is limited. A bright source then shows at a few ratios of its period, and not at all
//    periods, where it would hide the faint ones.

#include "stages/pulsars/ffa_series.h"

#include <cmath>
#include <map>
#include <numbers>

#include "compute/fft/fft.h"
#include "stages/cleaning/baseline_steps.h"
#include "stages/dedispersion/compacting.h"
#include "stages/dedispersion/summing.h"
#include "stages/pulsars/noise_blocks.h"
#include "stages/pulsars/peaks.h"
#include "stages/sky/clock_resampling.h"
#include "stages/spectra/fft.h"

namespace skymill {
namespace {

/// From one DM trial to the next, the sweep grows by this many times FfaCoarseness::least_factor samples, or times the
/// smearing in a channel. The worst placed pulse of that width loses a sixth of its S/N, which the later fold wins
/// back.
constexpr double sweep_per_trial = 2.5;
constexpr Count series_group = 256;
constexpr Count series_strip = 2048;
/// Events are clipped at every scale of which the series has so many blocks, whose noise can then be measured.
constexpr Count least_blocks = 32;
/// The bins below this hold drifts that no period can be told from.
constexpr Count first_ffa_bin = 3;

ProgramSource series_program(const Device& device) {
    return ProgramSource{"ffa_series.cl"}
        .define("GROUP", device.is_cpu() ? 1 : series_group)
        .define("OUTLIER", "5.0f")
        .define("STRIP", series_strip)
        .define("MOST_MEASURED", 8192)
        .define("FIRST_BIN", first_ffa_bin);
}

Grid group_for_each(const Work& work, Count items) {
    return Grid::of_groups(items, work.device.is_cpu() ? 1 : series_group);
}

/// Scales down every block of 1, 2, 4... samples whose sum is an outlier, until it no longer is. The finest blocks go
/// first, so an event takes only its own samples with it. Then it adds the baseline, and pads the series.
class PrepareSeries : public Operator {
public:
    PrepareSeries(Count chunks, double chunk_rows) : chunks_(chunks), chunk_rows_(chunk_rows) {}

    Count scratch_bytes(const Extent& extent) const override {
        return extent.outputs[0].row_bytes() + 4 * (chunks_ + most_scales) * extent.inputs[0].row_size();
    }

    void process(Work& work) override {
        const View& in = work.inputs[0];
        const Slice out = work.outputs[0].data;
        const Count lines = in.info->row_size();
        const Count samples = in.rows.count;
        const Count points = work.outputs[0].info->axes.back().length;
        const ProgramSource program = series_program(work.device);
        // The sums of each scale lie after those of the one before, and so do the limits.
        const Buffer sums = work.device.allocate(4 * lines * points);
        const Buffer limits = work.device.allocate(4 * lines * most_scales);
        const auto find_limit = [&](const Slice& values, Count pitch, Count count, Count scale) {
            work.launch(program, "ffa_find_limit", group_for_each(work, lines),
                        {values, pitch, count, Slice{limits, scale * lines}});
        };
        const auto strips = [](Count count) { return ceil_div(count, series_strip); };

        work.launch(program, "ffa_centre", group_for_each(work, lines), {in.data, in.pitch, samples, out, points});
        std::vector<Slice> scales{out};
        find_limit(out, points, samples, 0);
        for (Count scale = 1; samples >> scale >= least_blocks; ++scale) {
            const Count count = samples >> scale;
            scales.push_back(scale == 1 ? Slice{sums} : scales.back() + (samples >> (scale - 1)));
            work.launch(
                program, "ffa_clip_pairs", group_for_each(work, lines * strips(count)),
                {scales[scale - 1], points, count, strips(count), Slice{limits, (scale - 1) * lines}, scales[scale]});
            find_limit(scales[scale], points, count, scale);
        }
        for (Count scale = std::ssize(scales) - 1; scale > 0; --scale) {
            const Count count = samples >> scale;
            work.launch(program, "ffa_find_gains", group_for_each(work, lines * strips(count)),
                        {scales[scale], points, count, scale + 1 < std::ssize(scales) ? count / 2 : 0, strips(count),
                         Slice{limits, scale * lines}});
        }

        Buffer levels;
        if (chunks_ > 0) {
            const View& steps = work.inputs[1];
            levels = work.device.allocate(4 * lines * chunks_);
            find_limit(steps.data, steps.pitch, chunks_, most_scales - 1);
            work.launch(program, "ffa_add_up_steps", Grid::over(lines, 32),
                        {steps.data, steps.pitch, chunks_, lines, Slice{limits, (most_scales - 1) * lines}, levels});
        }
        work.launch(program, "ffa_finish", group_for_each(work, lines * strips(points)),
                    {out, samples, points, strips(points), limits, sums, scales.size() > 1 ? samples / 2 : 0, levels,
                     chunks_, static_cast<float>(1 / chunk_rows_)});
    }

private:
    static constexpr Count most_scales = 64;

    Count chunks_;
    double chunk_rows_;
};

class WhitenSeries : public Operator {
public:
    WhitenSeries(const Axis& bins, Count points, Count samples, const std::vector<Zap>& zaps)
        : points_(points), samples_(samples), zapped_(zap_mask(zapped_entries(zaps, bins, 1), bins.length)) {
        // The blocks are half an octave wide. Wide blocks measure their level well, and a pulsar hardly raises it.
        for (Count edge = first_ffa_bin; edge < bins.length;) {
            edges_.push_back(edge);
            edge = std::max(edge + narrowest_noise_block, edge * 7 / 5);
        }
        edges_.back() = bins.length;
        for (Count i = 0; i < blocks(); ++i) {
            centres_.push_back(std::log(static_cast<float>(edges_[i]) * static_cast<float>(edges_[i + 1] - 1)) / 2);
        }
    }

    Count scratch_bytes(const Extent& extent) const override {
        return 4 * (blocks() * (extent.inputs[0].split("bin").outer + 4) + std::ssize(zapped_));
    }

    void process(Work& work) override {
        const View& in = work.inputs[0];
        const auto [series, bins, inner] = in.info->split("bin");
        const ProgramSource program = series_program(work.device);
        const Buffer edges = work.device.constant(edges_);
        const Buffer levels = work.device.allocate(4 * series * blocks());
        const auto count = static_cast<int>(blocks());
        work.launch(program, "ffa_measure_noise", group_for_each(work, series * count),
                    {in.data, bins, edges, count, levels});
        work.launch(program, "ffa_pool_noise", Grid::over(series, 64), {levels, series, edges, count});
        work.launch(
            program, "ffa_whiten", Grid::over(series * bins, 256),
            {in.data, bins, series * bins, points_, static_cast<float>(samples_), work.device.constant(centres_), count,
             levels, zapped_.empty() ? Buffer{} : work.device.constant(zapped_),
             static_cast<float>(most_ffa_line_power), work.outputs[0].data});
    }

private:
    Count blocks() const { return std::ssize(edges_) - 1; }

    Count points_;
    Count samples_;
    std::vector<std::uint32_t> zapped_;
    std::vector<Count> edges_;
    std::vector<float> centres_;
};

class UnfoldSeries : public Operator {
public:
    void process(Work& work) override {
        const View& in = work.inputs[0];
        const View& out = work.outputs[0];
        work.launch(
            series_program(work.device), "ffa_unfold", Grid::over(in.info->row_size(), 256),
            {in.data, in.info->axes.back().length, in.info->row_size(), out.info->axes.back().length, out.data});
    }
};

/// Trials from the first of `given` to the last, by the factor that their samples are downsampled by. They are never
/// closer together than the given ones, nor downsampled by more than `coarsest`. The least downsampled are spaced for
/// `finest_least_factor`.
std::map<Count, std::vector<double>> coarse_trials(const DispersedBand& band, const GridRule& rule, Count coarsest,
                                                   const std::vector<double>& given, Count finest_least_factor) {
    std::map<Count, std::vector<double>> trials;
    for (double dm = given[0];;) {
        const Count factor = std::min(rule.downsampling(band, dm), coarsest);
        trials[factor].push_back(dm);
        if (dm >= given.back()) return trials;
        const Count least_factor = factor == rule.least_downsampling ? finest_least_factor : 2;
        const double step =
            sweep_per_trial * std::max(static_cast<double>(factor * least_factor), band.smearing(dm)) / band.sweep(1);
        dm = std::clamp(dm + step, *std::ranges::upper_bound(given, dm), given.back());
    }
}

/// The trials that a `dedisperse` stage made, and what it made them from.
class Redispersion {
public:
    Redispersion(Graph& graph, const std::vector<StreamId>& parts) : graph_(graph), parts_(parts) {
        for (const StreamId id : parts) {
            const auto& part = graph.info(id).processing.dedispersion.value();
            sums_.emplace(part.downsampling, part.downsampled);
            for (const double dm : graph.info(id).axis("dm").coordinates()) given_.push_back(dm);
            filterbank_ = part.filterbank;
        }
        std::ranges::sort(given_);
        steps_ = add_baseline_steps(graph, filterbank_);
        StreamInfo info = graph.info(filterbank_);
        // A single channel has no sweep, and may have no frequency.
        if (info.axis("channel").length == 1) {
            info.axis("channel") = {"channel", 1, "MHz", 1};
            info.observation.channel_width = 0;
        }
        band_.emplace(info, graph.info(parts[0]).observation.dispersion_constant);
    }

    std::vector<FfaSeries> add(const FfaSeriesRequest& request) {
        const DispersedBand& band = band_.value();
        GridRule rule{.resolution = 1, .least_downsampling = sums_.begin()->first};
        while (static_cast<double>(rule.least_downsampling) * band.tsamp * std::numbers::sqrt2 < request.resolution) {
            rule.least_downsampling *= 2;
        }
        // Each length of series needs a transform of its own to be compiled, so the Fourier search's are used again.
        const Count coarsest = std::max(rule.least_downsampling, sums_.rbegin()->first);
        const FfaCoarseness finest = coarseness_of_finest(request, rule, coarsest);
        std::vector<FfaSeries> made;
        for (const auto& [factor, dms] : coarse_trials(band, rule, coarsest, given_, finest.least_factor)) {
            const Count samples = graph_.info(filterbank_).rows() / factor;
            const double tsamp = band.tsamp * static_cast<double>(factor);
            const double shortest = std::max(request.shortest_period / tsamp, double{least_ffa_bins});
            if (static_cast<double>(samples) <= first_whitened_bin * shortest) continue;
            // The last value of a running sum only closes the sample before it.
            made.push_back({add_whitening(add_prepared(band, dms, factor), samples, request.zaps), samples - 1, tsamp,
                            factor == rule.least_downsampling ? finest : FfaCoarseness{2, request.least_bins / 2}});
        }
        return made;
    }

private:
    /// For the least downsampled trials. Only there can a pulse lie within one sample, since the others are smeared.
    FfaCoarseness coarseness_of_finest(const FfaSeriesRequest& request, const GridRule& rule, Count coarsest) const {
        const DispersedBand& band = band_.value();
        const double tsamp = band.tsamp * static_cast<double>(rule.least_downsampling);
        if (tsamp > std::numbers::sqrt2 * request.resolution) return {1, request.least_bins};
        const Count trials = std::ssize(coarse_trials(band, rule, coarsest, given_, 1)[rule.least_downsampling]);
        const Count samples = graph_.info(filterbank_).rows() / rule.least_downsampling;
        return FfaCoarseness::affordable(static_cast<double>(trials) * static_cast<double>(samples),
                                         request.shortest_period / tsamp, request.least_bins);
    }

    StreamId summed(Count factor) {
        auto known = std::prev(sums_.upper_bound(factor));
        while (known->first < factor) {
            known = sums_.emplace(2 * known->first, add_downsampling(graph_, known->second, 2)).first;
        }
        return known->second;
    }

    /// With a `gain` of 1, the sums have the noise of one channel.
    StreamId add_sums(StreamId input, const DelayPlan& plan, const std::vector<double>& dms, double gain) {
        StreamInfo info{.axes = graph_.info(input).axes, .observation = graph_.info(parts_[0]).observation};
        const auto channels = static_cast<double>(info.axes.back().length);
        info.axes.back() = {.name = "dm", .length = std::ssize(dms), .unit = dm_unit, .values = dms};
        return add_delayed_sums(graph_, input, info, {plan}, static_cast<float>(gain / std::sqrt(channels)), 0);
    }

    StreamId add_prepared(const DispersedBand& band, const std::vector<double>& dms, Count factor) {
        const double root = std::sqrt(static_cast<double>(factor));
        const StreamId sums = add_sums(summed(factor), {band, dms, factor, suits_direct_sums(band)}, dms, 1 / root);
        const StreamId series = add_steady_clock(graph_, add_compacting(graph_, sums));
        StreamInfo out = graph_.info(series);
        Contract contract{.inputs = {{series, Window::whole(), Layout::series}},
                          .rows = [](const std::vector<Count>&) { return 1; },
                          .independent_axes = out.inner_axes()};
        Count chunks = 0;
        double chunk_rows = 1;
        if (steps_) {
            const StreamId steps = add_sums(steps_->stream, {band, dms, steps_->chunk, false}, dms, root);
            contract.inputs.push_back({steps, Window::whole(), Layout::series});
            chunks = graph_.info(steps).rows();
            chunk_rows = static_cast<double>(steps_->chunk) / static_cast<double>(factor);
        }
        out.axes.push_back(out.axes[0]);
        out.axes.back().length = fast_fft_length_above(out.rows());
        out.axes[0] = {"span"};
        contract.outputs = {{out}};
        return graph_.add(contract, std::make_unique<PrepareSeries>(chunks, chunk_rows)).outputs[0];
    }

    StreamId add_whitening(StreamId prepared, Count samples, const std::vector<Zap>& zaps) {
        const StreamInfo& series = graph_.info(prepared);
        const auto back_from = [&](StreamId spectra, std::unique_ptr<Operator> op) {
            const Contract contract{
                .inputs = {{spectra}}, .outputs = {{series}}, .independent_axes = axes_other_than(series, {"time"})};
            return graph_.add(contract, std::move(op)).outputs[0];
        };
        const StreamId spectra = add_fft(graph_, prepared, {});
        const Axis& bins = graph_.info(spectra).axes.back();
        const StreamId white =
            back_from(spectra, std::make_unique<WhitenSeries>(bins, series.axes.back().length, samples, zaps));
        return back_from(add_fft(graph_, white, {}), std::make_unique<UnfoldSeries>());
    }

    Graph& graph_;
    const std::vector<StreamId>& parts_;
    StreamId filterbank_{};
    /// The filterbank by the factor that it is downsampled by.
    std::map<Count, StreamId> sums_;
    std::vector<double> given_;
    std::optional<BaselineSteps> steps_;
    std::optional<DispersedBand> band_;
};

}  // namespace

std::vector<FfaSeries> add_ffa_series(Graph& graph, const std::vector<StreamId>& parts,
                                      const FfaSeriesRequest& request) {
    return Redispersion(graph, parts).add(request);
}

}  // namespace skymill
