// Incoherent dedispersion: for each trial DM, the channels are shifted by their delays and summed. delay_sums.cpp has
// the direct and the sub-band method, and dm_grid.cpp chooses the trials. At high DMs a pulse is smeared within each
// channel, so the samples are first summed in pairs, which saves work and loses little.

#include <cmath>

#include "core/quantity.h"
#include "core/text.h"
#include "stages/dedispersion/summing.h"
#include "stages/stage.h"
#include "stages/step.h"

namespace skymill {
namespace {

/// A grid larger than this comes from a mistaken setting, and is refused before it fills the memory.
constexpr std::size_t most_trials = 200'000;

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

/// `input` is already downsampled by `factor`. `first` is the index of `dms[0]` among all trials.
StreamId add_part(StageContext& context, StreamId input, const DispersedBand& band, const std::vector<double>& dms,
                  Count factor, Count first) {
    const Parameters& parameters = context.parameters;
    const StreamId filterbank = context.graph.arranged(context.stream(), Layout::series);
    StreamInfo info = context.graph.info(input);
    const Count channels = info.axes.back().length;
    info.axes.back() = {.name = "dm", .length = std::ssize(dms), .unit = dm_unit, .values = dms};
    if (channels > 1 || (!info.observation.summed_band && context.info().axis("channel").unit == "MHz")) {
        info.observation.summed_band = {band.lowest, band.highest, channels};
    }
    const std::string method = parameters.text("method");
    const DelayPlan delays(band, dms, factor, method == "auto" ? suits_direct_sums(band) : method == "direct");
    const bool padded = parameters.text("edge") == "pad" && channels > 1;
    info.observation.dispersion_constant = band.constant;
    info.processing.dedispersion = {factor, first, padded, filterbank, input};
    info.attributes["dispersion_constant"] = band.constant;
    info.attributes["downsampling"] = factor;
    info.attributes["first_dm_index"] = first;
    info.attributes["edge"] = padded ? "pad" : "trim";
    info.attributes["method"] = delays.partial_sums() > 0 ? "subband" : "direct";

    const auto gain = static_cast<float>(1 / std::sqrt(static_cast<double>(channels * factor)));
    return add_delayed_sums(context.graph, input, info, {delays}, gain, padded ? 0 : -delays.reach());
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
    const StreamId input = context.graph.arranged(context.stream(), Layout::series);
    context.outputs.push_back({"data", {{"x1", add_part(context, input, band, dms, 1, 0)}}});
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
          .help = "Samples are summed in pairs while they stay within this share of the smearing in a channel, or "
                  "while a sweep takes more than 1.25 GiB; 0 never does so.",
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
