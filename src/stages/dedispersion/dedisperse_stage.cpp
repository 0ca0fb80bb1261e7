// Incoherent dedispersion: for each trial DM, the channels are shifted by their delays and summed. delay_sums.cpp has
// the direct and the sub-band method, and dm_grid.cpp chooses the trials. At high DMs a pulse is smeared within each
// channel, so the samples are first summed in pairs, which saves work and loses little.

#include <cmath>

#include "core/quantity.h"
#include "core/text.h"
#include "stages/basic/aggregate.h"
#include "stages/dedispersion/delay_sums.h"
#include "stages/stage.h"
#include "stages/step.h"

namespace skymill {
namespace {

/// One work-group makes this many rows of its sums.
constexpr Count strip_rows = 512;
/// The most memory that the sub-band sums may take between the two steps.
constexpr Count most_scratch_bytes = Count{512} << 20;
/// A grid larger than this comes from a mistaken setting, and is refused before it fills the memory.
constexpr std::size_t most_trials = 200'000;
/// The sub-band method rounds a delay in each of its two steps, so it may read this many rows past the direct delay.
constexpr Count rounding_rows = 3;
/// The work-items of a group on a GPU. Each fetches one row beyond the strip, which is what bounds a term's offsets.
constexpr Count strip_group = DelaySums::most_offset;

const ProgramSource& dedisperse_program() {
    static const ProgramSource program = sample_program("dedisperse.cl")
                                             .define("STRIP_ROWS", strip_rows)
                                             .define("GROUP", strip_group)
                                             .define("BATCH", DelaySums::batch)
                                             .define("JOB_BYTES", sizeof(DelaySums::Job))
                                             .define("TERM_BYTES", sizeof(DelaySums::Term));
    return program;
}

class Dedisperse : public Operator {
public:
    Dedisperse(DelayPlan plan, float gain) : plan_(std::move(plan)), spread_(plan_.spread()), gain_(gain) {}

    Count scratch_bytes(const Extent& extent) const override {
        const Count lines = extent.inputs[0].split("channel").outer;
        return plan_.table_bytes() + partial_bytes(lines, slab_rows(lines, extent.rows));
    }

    void start(Work& work) override {
        // Most recordings of a batch need the same tables, so the device keeps them.
        steps_ = work.device.kept<std::vector<Tables>>("dedisperse " + plan_.identity(), [&] {
            auto steps = std::make_unique<std::vector<Tables>>();
            for (const DelaySums& sums : plan_.steps()) {
                steps->push_back({work.device.constant(sums.jobs), work.device.constant(sums.terms),
                                  std::ssize(sums.jobs), sums.outputs, sums.longest_shift});
            }
            return steps;
        });
    }

    void process(Work& work) override {
        const View& in = work.inputs[0];
        const View& out = work.outputs[0];
        const auto [lines, channels, inner] = in.info->split("channel");
        if (steps_->size() == 1) return launch(work, steps_->front(), in, channels, out, gain_);

        const Count slab = slab_rows(lines, work.rows.count);
        const Buffer partial_sums = work.device.allocate(partial_bytes(lines, slab));
        for (Count done = 0; done < work.rows.count; done += slab) {
            const Range rows = overlap({work.rows.first + done, slab}, work.rows);
            const View partial{{partial_sums}, partial_pitch(slab), {rows.first, rows.count + spread_}};
            launch(work, steps_->front(), in, channels, partial, 1);
            launch(work, steps_->back(), partial, steps_->front().outputs, {out.data + done, out.pitch, rows}, gain_);
        }
    }

    void finish(Work& /*work*/) override { steps_.reset(); }

private:
    struct Tables {
        Buffer jobs;
        Buffer terms;
        Count job_count = 0;
        Count outputs = 0;
        Count longest_shift = 0;
    };

    Count partial_pitch(Count rows) const { return round_up(rows + spread_, 32); }
    Count partial_bytes(Count lines, Count rows) const {
        return lines * plan_.partial_sums() * partial_pitch(rows) * 4;
    }

    /// How many rows go through both steps at once. A block is cut into such slabs so that the sub-band sums stay
    /// small.
    Count slab_rows(Count lines, Count rows) const {
        const Count fitting = most_scratch_bytes / std::max<Count>(lines * plan_.partial_sums() * 4, 1);
        return std::min(rows, std::max(fitting - fitting % strip_rows, strip_rows));
    }

    static void launch(Work& work, const Tables& step, const View& in, Count in_series, const View& out, float gain) {
        const Count lines = work.inputs[0].info->split("channel").outer;
        std::vector<Argument> arguments;
        append_view(arguments, in);
        append_view(arguments, out);
        const Count strips = ceil_div(out.rows.count + step.longest_shift, strip_rows);
        arguments.insert(arguments.end(),
                         {step.jobs, step.job_count, step.terms, strips, in_series, step.outputs, gain, work.overflow});
        work.launch(dedisperse_program(), "sum_delayed",
                    Grid::of_groups(lines * strips * step.job_count, work.device.is_cpu() ? 1 : strip_group),
                    arguments);
    }

    DelayPlan plan_;
    Count spread_;
    float gain_;
    std::shared_ptr<std::vector<Tables>> steps_;
};

class AddPairs : public Operator {
public:
    void process(Work& work) override {
        work.launch(dedisperse_program(), "add_pairs", sample_grid(work), view_arguments(work, {work.overflow}));
    }
};

/// Sums every `factor` samples. From one time resolution to the next the factor is nearly always 2, which has a faster
/// kernel of its own.
StreamId add_downsampling(Graph& graph, StreamId input, Count factor) {
    if (factor != 2) return add_aggregate(graph, input, Reduction::sum, {{"time", factor}});
    StreamInfo info = graph.info(input);
    info.axes[0] = info.axes[0].strided(2, 0);
    const Contract contract{.inputs = {{input, {2, 2}, Layout::series}},
                            .outputs = {{info, Layout::series}},
                            .independent_axes = info.inner_axes()};
    return graph.add(contract, std::make_unique<AddPairs>()).outputs[0];
}

GridRule rule_of(const Parameters& parameters) {
    return {parameters.number("tolerance"), parameters.number("pulse_width"), parameters.number("resolution"),
            parameters.integer("downsampling")};
}

std::vector<double> listed_trials(const Setting& list) {
    std::vector<double> dms;
    for (const Setting& item : list.list()) {
        dms.push_back(item.as(parse_number));
        if (dms.back() < 0) item.reject("a DM cannot be negative");
    }
    if (dms.empty()) list.reject("the list of DMs is empty");
    std::ranges::sort(dms);
    dms.erase(std::unique(dms.begin(), dms.end()), dms.end());
    return dms;
}

/// The rising trials that the parameters ask for, less those whose sweep is too long for the recording.
std::vector<double> choose_trials(StageContext& context, const DispersedBand& band) {
    const Parameters& parameters = context.parameters;
    const GridRule rule = rule_of(parameters);
    const bool listed = parameters.has("dms");
    // With `edge: trim`, all the trials of one time resolution lose as many samples as the longest sweep among them. So
    // the grid stops where a sweep takes half of the recording; a higher trial would shorten the lower ones too much.
    const auto rows = static_cast<double>(context.info().rows());
    const double room = std::min(listed || parameters.text("edge") == "pad" ? rows : rows / 2, 0x1p40);
    const auto fits = [&](double dm) {
        const auto factor = static_cast<double>(rule.downsampling(band, dm));
        const double sweep = std::round(band.sweep(dm) / factor);
        return sweep < std::floor(room / factor) && sweep < 0x1p30;
    };

    std::vector<double> dms =
        listed ? listed_trials(parameters.setting("dms")) : std::vector{parameters.number("dm_min")};
    const double last = listed ? dms.back() : parameters.number("dm_max");
    while (dms.back() < last && fits(dms.back()) && band.sweep(1) > 0) {
        if (dms.size() == most_trials) {
            fail("DM {:g} to {:g} takes more than {} trials; raise 'tolerance' or 'downsampling', or narrow the range",
                 dms[0], last, most_trials);
        }
        dms.push_back(rule.next_trial(band, dms.back()));
    }

    const auto too_long = std::ranges::find_if_not(dms, fits);
    if (too_long == dms.end()) return dms;
    const std::string reason =
        fmt::format("the sweep at DM {:g} takes {}, too long for a recording of {}", *too_long,
                    format_seconds(band.sweep(*too_long) * band.tsamp), format_seconds(rows * band.tsamp));
    if (too_long == dms.begin()) throw LeftOut(reason, listed ? "dms" : "dm_min", "0");
    if (*too_long <= last) {
        context.warnings.push_back(fmt::format("DMs from {:g} to {:g} are left out: {}", *too_long, last, reason));
    }
    dms.erase(too_long, dms.end());
    return dms;
}

/// The sub-band method loses a few per cent of the S/N of a pulse that is one sample wide, so it is used only where its
/// speed is needed. Under 128 channels it saves little. Under a million values a second, even a CPU sums directly in
/// less than real time, and such coarse sampling is also where pulses are most often one sample wide.
bool sums_directly(const std::string& method, const DispersedBand& band) {
    constexpr double most_values_per_second = 1e6;
    const auto channels = static_cast<double>(band.frequencies.size());
    return method == "auto" ? channels < 128 || channels / band.tsamp < most_values_per_second : method == "direct";
}

/// `input` is already downsampled by `factor`. `first` is the index of `dms[0]` among all trials.
StreamId add_part(StageContext& context, StreamId input, const DispersedBand& band, const std::vector<double>& dms,
                  Count factor, Count first) {
    const Parameters& parameters = context.parameters;
    StreamInfo info = context.graph.info(input);
    const Count channels = info.axes.back().length;
    info.axes.back() = {.name = "dm", .length = std::ssize(dms), .unit = dm_unit, .values = dms};
    if (channels > 1 || (!info.observation.summed_band && context.info().axis("channel").unit == "MHz")) {
        info.observation.summed_band = {band.lowest, band.highest, channels};
    }
    DelayPlan delays(band, dms, factor, sums_directly(parameters.text("method"), band));
    const bool padded = parameters.text("edge") == "pad" && channels > 1;
    info.observation.dispersion_constant = band.constant;
    info.processing.dedispersion = {factor, first, padded};
    info.attributes["dispersion_constant"] = band.constant;
    info.attributes["downsampling"] = factor;
    info.attributes["first_dm_index"] = first;
    info.attributes["edge"] = padded ? "pad" : "trim";
    info.attributes["method"] = delays.partial_sums() > 0 ? "subband" : "direct";

    const Count lost = padded ? 0 : delays.sweep();
    const Contract contract{.inputs = {{input, {delays.sweep() + 1 + rounding_rows, 1}, Layout::series}},
                            .outputs = {{info, Layout::series}},
                            .rows = [lost](const std::vector<Count>& rows) { return rows[0] - lost; },
                            .independent_axes = axes_other_than(info, {"dm"})};
    const auto gain = static_cast<float>(1 / std::sqrt(static_cast<double>(channels * factor)));
    return context.graph.add(contract, std::make_unique<Dedisperse>(std::move(delays), gain)).outputs[0];
}

/// A single channel has no sweep, whatever its frequency, so it is handed on as one trial.
void plan_series(StageContext& context) {
    StreamInfo info = context.info();
    Axis& channel = info.axis("channel");
    if (channel.unit != "MHz" || channel.at(0) <= 0) channel = {"channel", 1, "MHz", 1};
    const auto dm = info.observation.dedispersed_at;
    if (!dm) context.warnings.emplace_back("one channel cannot be dedispersed, so it is handed on as DM 0");
    const DispersedBand band(info, context.parameters.number("dispersion_constant"));
    const std::vector dms{dm.value_or(0)};
    context.outputs.push_back({"data", {{"x1", add_part(context, context.stream(), band, dms, 1, 0)}}});
}

void plan_dedisperse(StageContext& context) {
    const Parameters& parameters = context.parameters;
    if (parameters.number("dm_min") > parameters.number("dm_max") && !parameters.has("dms")) {
        fail<UsageError>("dm_min, {}, is above dm_max, {}", parameters.text("dm_min"), parameters.text("dm_max"));
    }
    require_filterbank(context.info());
    if (context.info().axis("channel").length == 1) return plan_series(context);

    const DispersedBand band(context.info(), parameters.number("dispersion_constant"));
    const GridRule rule = rule_of(parameters);
    const std::vector<double> dms = choose_trials(context, band);
    Port port{"data"};
    StreamId downsampled = context.graph.arranged(context.stream(), Layout::series);
    Count reached = 1;
    for (auto first = dms.begin(); first != dms.end();) {
        const Count factor = rule.downsampling(band, *first);
        const auto end =
            std::find_if(first, dms.end(), [&](double dm) { return rule.downsampling(band, dm) > factor; });
        if (factor > reached) {
            downsampled = add_downsampling(context.graph, downsampled, factor / reached);
            reached = factor;
        }
        const std::vector own(first, end);
        port.parts.push_back(
            {fmt::format("x{}", factor), add_part(context, downsampled, band, own, factor, first - dms.begin())});
        first = end;
    }
    context.outputs.push_back(std::move(port));
}

}  // namespace

StageType dedisperse_stage() {
    using Kind = Parameter::Kind;
    return {
        "dedisperse",
        "Sums the channels along the sweep of each trial DM. Times refer to the highest channel. The output has a part "
        "for each time resolution: x1, x2, x4...",
        {{.name = "dm_min", .default_text = "0", .help = "The first trial.", .unit = dm_unit, .least = 0},
         {.name = "dm_max",
          .default_text = "1000",
          .help = "The grid stops at the first trial at or beyond this.",
          .unit = dm_unit,
          .least = 0},
         {.name = "dms", .kind = Kind::structure, .help = "A list of trials, in place of the grid.", .unit = dm_unit},
         {.name = "tolerance",
          .default_text = "1.1",
          .help = "The factor by which a pulse is widened one trial away from its DM. Nearer 1 gives more trials.",
          .least = 1.0001,
          .most = 100},
         {.name = "pulse_width",
          .default_text = "40 us",
          .help = "The intrinsic width that the grid assumes.",
          .unit = "s",
          .least = 0,
          .most = 1000},
         {.name = "resolution",
          .default_text = "0.5",
          .help = "Samples are summed in pairs while they stay within this share of the smearing in a channel; 0 "
                  "never does so.",
          .least = 0},
         {.name = "downsampling",
          .kind = Kind::integer,
          .default_text = "1",
          .help = "Samples summed at every DM, before any that the smearing allows.",
          .least = 1,
          .most = 1 << 20},
         {.name = "method",
          .kind = Kind::choice,
          .default_text = "auto",
          .help =
              "Two steps through sub-bands, or every channel at its own rounded delay; auto takes sub-bands from 128 "
              "channels and a million values a second.",
          .choices = {"auto", "subband", "direct"}},
         {.name = "edge",
          .kind = Kind::choice,
          .default_text = "trim",
          .help = "Whether a part ends where its longest sweep leaves the recording, or keeps every row, with zeros "
                  "for what lies past the end.",
          .choices = {"trim", "pad"}},
         {.name = "dispersion_constant",
          .default_text = fmt::format("{}", default_dispersion_constant),
          .help = "The k in the delay k DM / f^2; by default 1/2.41e-4.",
          .unit = "s MHz^2 cm^3/pc",
          .least = 4000,
          .most = 4300}},
        plan_dedisperse};
}

}  // namespace skymill
