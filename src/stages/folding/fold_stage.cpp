#include <cmath>
#include <numeric>

#include "astro/dispersion.h"
#include "core/thread_pool.h"
#include "stages/folding/fold_accumulator.h"
#include "stages/pulsars/sifting.h"
#include "stages/stage.h"
#include "stages/time_axis.h"

namespace skymill {
namespace {

/// Period and DM are refined as far as moves the pulse by this many turns, over the recording or across the band.
constexpr double most_turns = 1;
/// A search that summed H harmonics has the pulse to within this many turns over H. Further off, a brighter source
/// would draw the fold to itself.
constexpr double turns_by_harmonics = 3;
constexpr Count dm_curve_points = 129;
/// In samples; the fixed point of fold.cl holds no more.
constexpr double longest_folded_period = 0x1p29;
/// In lengths of the recording. The work of a fold grows with it.
constexpr double longest_sweep = 100;

struct FoldPlan {
    StreamInfo stream;
    FoldLayout layout;
    Count top = 0;
    bool refine = true;
    std::optional<double> dispersion_constant;
    /// The rows to fold, where they do not come from another stage.
    std::optional<Table> given;

    Axis beams() const { return stream.has("beam") ? stream.axis("beam") : Axis{}; }
    /// The DM whose delays the channels have already lost.
    double removed_dm() const { return stream.observation.dedispersed_at.value_or(0); }

    bool can_fold(double period) const {
        const double samples = period / layout.time.step;
        return samples >= 1.99 && samples <= longest_folded_period && period <= layout.duration();
    }
};

/// A cube's corrections as periods and DMs.
struct Refined {
    RefinedFold fold;
    Ephemeris ephemeris;
    std::vector<float> dm_trials;
};

void set_cell(Table& table, const std::string& column, Count row, double value) {
    std::ranges::find(table.columns, column, &Column::name)->values[row] = value;
}

class Fold : public Operator {
public:
    explicit Fold(FoldPlan plan) : plan_(std::move(plan)) {
        if (plan_.given) pulsars_ = *plan_.given;
    }

    Count scratch_bytes(const Extent& extent) const override {
        return Folder::scratch_bytes(plan_.layout, plan_.top, extent.rows);
    }

    void take_tables(const std::vector<const Table*>& tables) override {
        if (tables.empty()) return;
        pulsars_ = *tables[0];
        if (!pulsars_.has("fold_snr")) fail("the table to fold must come from `sift` or `fold`");
        pulsars_.arrays.clear();
        pulsars_.warnings.clear();
    }

    std::optional<std::vector<Range>> wanted_rows() const override {
        if (pulsars_.rows() == 0) return std::vector<Range>{};
        return std::nullopt;
    }

    void start(Work& work) override { folder().start(work); }
    void process(Work& work) override { folder().process(work); }
    void finish(Work& /*work*/) override { folder().finish(); }

    Table table(int index) override {
        if (!refined_) refine_all();
        return index == 0 ? pulsars_ : folds();
    }

private:
    double dispersion_constant() const {
        return plan_.dispersion_constant.value_or(pulsars_.observation.dispersion_constant);
    }

    Folder& folder() {
        if (folder_) return *folder_;
        const std::vector<double> beams = plan_.beams().coordinates();
        std::vector<Ephemeris> ephemerides;
        for (Count row = 0; row < std::min(plan_.top, pulsars_.rows()); ++row) {
            const auto cell = [&](const char* column) { return pulsars_.column(column)[row]; };
            const auto beam = std::ranges::find(beams, cell("beam"));
            if (beam == beams.end()) fail("a candidate is in beam {}, which the stream to fold lacks", cell("beam"));
            if (!plan_.can_fold(cell("period"))) {
                fail(
                    "a period of {:g} s cannot be folded from {:g} s of samples {:g} s apart; fold the stream that "
                    "was searched",
                    cell("period"), plan_.layout.duration(), plan_.layout.time.step);
            }
            const double dm = std::isnan(cell("dm")) ? 0 : cell("dm") - plan_.removed_dm();
            ephemerides.push_back({cell("period"), dm, cell("acceleration"), beam - beams.begin()});
        }
        return folder_.emplace(plan_.layout, std::move(ephemerides), dispersion_constant());
    }

    Refined refine(Ephemeris ephemeris, FoldCube cube, double harmonics) const {
        ephemeris.dm += plan_.removed_dm();
        const double turns_per_dm = plan_.layout.delay(0, 1, dispersion_constant()) / ephemeris.period;
        const bool has_curve = curve_length() > 1;
        const double least_sweep = has_curve ? std::max(-most_turns, -ephemeris.dm * turns_per_dm) : 0;
        const double dm_per_turn = turns_per_dm > 0 ? 1 / turns_per_dm : 0;
        Refined refined;
        std::vector<double> sweeps;
        for (Count i = 0; i < curve_length(); ++i) {
            sweeps.push_back(least_sweep + 2 * most_turns * static_cast<double>(i) / (dm_curve_points - 1));
            refined.dm_trials.push_back(static_cast<float>(std::max(ephemeris.dm + sweeps.back() * dm_per_turn, 0.0)));
        }
        const double reach = std::min(most_turns, turns_by_harmonics / std::max(harmonics, 1.0));
        // With few turns in the recording, a whole turn of drift would be another period altogether.
        const RefineRange range{std::min(reach, cube.turns / 8), std::max(least_sweep, -reach), has_curve ? reach : 0};
        refined.fold = refine_fold(std::move(cube), plan_.refine ? range : RefineRange{}, sweeps);
        ephemeris.period /= 1 - ephemeris.period * refined.fold.drift / plan_.layout.duration();
        ephemeris.dm = std::max(ephemeris.dm + refined.fold.sweep * dm_per_turn, 0.0);
        refined.ephemeris = ephemeris;
        return refined;
    }

    Count curve_length() const { return plan_.layout.subbands() > 1 ? dm_curve_points : 1; }

    void refine_all() {
        const std::vector<Ephemeris>& ephemerides = folder().ephemerides();
        std::vector<Refined> refined(ephemerides.size());
        parallel_for(std::ssize(refined), [&](Count row) {
            refined[row] =
                refine(ephemerides[row], std::move(folder_->cubes()[row]), pulsars_.column("harmonics")[row]);
        });
        for (Count row = 0; row < std::ssize(refined); ++row) {
            set_cell(pulsars_, "period", row, refined[row].ephemeris.period);
            set_cell(pulsars_, "frequency", row, 1 / refined[row].ephemeris.period);
            if (curve_length() > 1) set_cell(pulsars_, "dm", row, refined[row].ephemeris.dm);
            set_cell(pulsars_, "fold_snr", row, refined[row].fold.snr);
        }
        pulsars_.observation.dispersion_constant = dispersion_constant();
        pulsars_.attributes["dispersion_constant"] = dispersion_constant();
        pulsars_.attributes["period_time"] = plan_.layout.time.origin + plan_.layout.duration() / 2;

        // Rows that no search found have no sigma to be ranked by.
        std::vector<Count> order(pulsars_.rows());
        std::iota(order.begin(), order.end(), 0);
        if (!refined.empty() && std::isnan(pulsars_.column("sigma")[0])) {
            std::stable_sort(order.begin(), order.begin() + std::ssize(refined), [&](Count a, Count b) {
                return std::fmax(refined[a].fold.snr, 0) > std::fmax(refined[b].fold.snr, 0);
            });
        }
        pulsars_.keep_rows(order);
        refined_.emplace();
        for (std::size_t row = 0; row < refined.size(); ++row) refined_->push_back(std::move(refined[order[row]]));
    }

    Table folds() const {
        const FoldLayout& layout = plan_.layout;
        Table table = pulsars_;
        std::vector<Count> folded(refined_->size());
        std::iota(folded.begin(), folded.end(), 0);
        table.keep_rows(folded);
        table.columns.push_back({"width", "s"});
        table.attributes["tsamp"] = layout.time.step;
        table.attributes["samples"] = layout.time.length;
        table.attributes["start"] = layout.time.origin;

        const Axis candidates{"candidate", std::ssize(folded)};
        const double bin = 1 / static_cast<double>(layout.bins);
        const Axis phase{"phase", layout.bins, "turns", bin / 2, bin};
        const Axis trials{"trial", curve_length()};
        table.arrays = {{"profile", {candidates, phase}},
                        {"phase_time", {candidates, layout.subint_axis(), phase}},
                        {"phase_frequency", {candidates, layout.subband_axis(), phase}},
                        {"dm_curve", {candidates, trials}},
                        {"dm_trials", {candidates, trials}, {}, dm_unit}};
        for (const auto& [fold, ephemeris, dm_trials] : *refined_) {
            table.columns.back().values.push_back(fold.width * ephemeris.period);
            auto array = table.arrays.begin();
            for (const auto* values :
                 {&fold.profile, &fold.phase_time, &fold.phase_frequency, &fold.curve, &dm_trials}) {
                std::ranges::copy(*values, std::back_inserter(array++->values));
            }
        }
        return table;
    }

    FoldPlan plan_;
    Table pulsars_;
    std::optional<Folder> folder_;
    std::optional<std::vector<Refined>> refined_;
};

void check_stream(const StreamInfo& stream) {
    if (!stream.is_row_axis("time") || stream.element != Element::float32) {
        fail<UsageError>("the stream to fold must be real, single-precision samples along 'time'; its shape is {}",
                         describe_shape(stream.axes));
    }
    for (const std::string& name : axes_other_than(stream, {"beam", "channel"})) {
        if (stream.axis(name).length == 1) continue;
        fail(
            "the stream to fold has {} entries along '{}'; fold the channels, after `intensity` and before "
            "`dedisperse`",
            stream.axis(name).length, name);
    }
    if (stream.rows() == unknown_length) throw LeftOut("it needs the recording's length, which a pipe does not give");
    require_sampling_time(stream.axes[0]);
    if (stream.split("channel").length == 1) return;
    const Axis& band = stream.axis("channel");
    if (band.unit != "MHz" || std::ranges::min(band.coordinates()) <= 0) {
        fail("the channels have no frequencies above 0 MHz; add --set input.fch1=... --set input.foff=...");
    }
}

/// One row for each beam, with the period and DM of the parameters.
Table given_rows(const Parameters& parameters, const FoldPlan& plan) {
    const double period = parameters.number("period");
    if (!plan.can_fold(period)) {
        fail(
            "a period of {:g} s must span two samples of {:g} s and fit in the recording's {:g} s; a bare number is in "
            "seconds",
            period, plan.layout.time.step, plan.layout.duration());
    }
    const double acceleration = parameters.has("acceleration") ? parameters.number("acceleration") : 0;
    if (std::abs(acceleration) * plan.layout.duration() > 0.01 * light_speed) {
        fail("an acceleration of {:g} m/s^2 changes the period by more than 1 % within the recording", acceleration);
    }
    const bool has_band = plan.layout.channels.size() > 1;
    if (has_band && !parameters.has("dm") && !plan.stream.observation.dedispersed_at) {
        fail("the channels are not dedispersed, so 'dm' is needed with 'period'");
    }
    const double dm = parameters.has("dm") ? parameters.number("dm") : not_measured;
    const double sweep = plan.layout.delay(0, dm, default_dispersion_constant);
    if (sweep > longest_sweep * plan.layout.duration()) {
        fail("the sweep at DM {:g} takes {:g} s, over {:g} times as long as the recording", dm, sweep, longest_sweep);
    }
    const std::optional<double> removed = plan.stream.observation.dedispersed_at;
    Peak peak{.frequency = 1 / period,
              .sigma = not_measured,
              .dm = removed && !(has_band && parameters.has("dm")) ? *removed : dm,
              .acceleration = acceleration};
    std::vector<SiftedSource> rows;
    for (const double beam : plan.beams().coordinates()) {
        peak.beam = beam;
        if (!parameters.has("beam") || beam == static_cast<double>(parameters.integer("beam")))
            rows.push_back({peak, 0});
    }
    if (rows.empty()) fail("there is no beam {}; beams count from 0", parameters.integer("beam"));
    return source_table(rows, plan.stream.observation);
}

void plan_fold(StageContext& context) {
    const Parameters& parameters = context.parameters;
    const bool from_table = context.inputs.size() == 2;
    if (!from_table && !parameters.has("period")) {
        // A pipeline that leaves its period to the user is not wrong in itself.
        const std::string& name = parameters.setting("period").parameter;
        if (!name.empty()) fail("there is no period to fold at; add --set {}=TIME, such as 89.37ms", name);
        fail<UsageError>("give a 'period', or candidates and channels as in 'from: [sources, clean]'");
    }
    for (const char* name : {"period", "dm", "acceleration", "beam"}) {
        if (from_table && parameters.has(name)) parameters.setting(name).reject("comes from the table of candidates");
    }
    Contract contract{.table_outputs = 2, .rows = rows_of_first_input};
    if (from_table) contract.table_inputs = {context.table(0)};
    const StreamId input = context.stream(from_table ? 1 : 0);
    const StreamInfo& stream = context.graph.info(input);
    check_stream(stream);

    FoldPlan plan{stream,
                  {stream, parameters.integer("bins"), parameters.integer("subints"), parameters.integer("subbands")},
                  parameters.integer("top"),
                  parameters.boolean("refine")};
    if (parameters.has("dispersion_constant")) plan.dispersion_constant = parameters.number("dispersion_constant");
    if (!from_table) {
        plan.given = given_rows(parameters, plan);
        plan.top = plan.given->rows();
    }
    contract.inputs = {{input, {}, Layout::series}};
    if (stream.has("beam")) contract.independent_axes = {"beam"};
    const auto& node = context.graph.add(contract, std::make_unique<Fold>(std::move(plan)));
    context.publish(node.tables[0]);
    context.publish(node.tables[1], "folds", true);
}

}  // namespace

StageType fold_stage() {
    using Kind = Parameter::Kind;
    const auto count = [](const char* name, const char* value, const char* help, double least, double most) {
        return Parameter{name, Kind::integer, value, help, "", {}, least, most};
    };
    return {.name = "fold",
            .summary =
                "Folds cleaned channels and refines period and DM, for the top rows of a table ('from: [sources, "
                "clean]') or for a given period. The port `folds` has the profiles.",
            .parameters =
                {{.name = "period",
                  .help = "The period to fold at, as seen at the middle of the recording.",
                  .unit = "s",
                  .least = 1e-9},
                 {.name = "dm", .help = "The DM that goes with 'period'.", .unit = dm_unit, .least = 0, .most = 1e6},
                 {.name = "acceleration", .help = "The acceleration that goes with 'period'.", .unit = "m/s^2"},
                 count("beam", "", "The beam to fold at 'period'; by default, each.", 0, 1e9),
                 count("top", "16", "How many rows of the table are folded.", 1, 1000),
                 count("bins", "256", "Phase bins.", 8, 4096),
                 count("subints", "32", "The most sub-integrations.", 1, 256),
                 count("subbands", "32", "The most sub-bands.", 1, 256),
                 {.name = "refine",
                  .kind = Kind::boolean,
                  .default_text = "true",
                  .help = "Whether to look for a better period and DM, within one turn of the pulse."},
                 {.name = "dispersion_constant",
                  .help = "In s MHz^2 cm^3/pc. By default that of the search, or 1/2.41e-4.",
                  .least = 1,
                  .most = 1e6}},
            .plan = plan_fold,
            .most_inputs = 2};
}

}  // namespace skymill
