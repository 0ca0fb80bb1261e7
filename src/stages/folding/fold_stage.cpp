// The stage `fold`: checks what it is asked to fold, and joins the steps. fold_accumulator.cpp folds on the device,
// candidate_refinement.cpp improves each period and DM, and fold_tables.cpp makes the two tables.

#include <cmath>

#include "astro/constants.h"
#include "astro/dispersion.h"
#include "core/thread_pool.h"
#include "stages/folding/fold_accumulator.h"
#include "stages/folding/fold_tables.h"
#include "stages/stage.h"
#include "stages/time_axis.h"

namespace skymill {
namespace {

/// The longest period in samples that the fixed-point numbers of fold.cl can hold.
constexpr double longest_folded_period = 0x1p29;
/// A dispersion sweep may last this many times as long as the recording. The work of a fold grows with the sweep, and
/// one this long can only come from a mistyped DM.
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

class Fold : public Operator {
public:
    explicit Fold(FoldPlan plan) : plan_(std::move(plan)) {
        if (plan_.given) take_list(*plan_.given);
    }

    Count scratch_bytes(const Extent& extent) const override {
        return FoldAccumulator::scratch_bytes(plan_.layout, plan_.top, extent.rows);
    }

    void take_tables(const std::vector<const Table*>& tables) override { take_list(*tables[0]); }

    std::optional<std::vector<Range>> wanted_rows() const override {
        if (to_fold_.empty()) return std::vector<Range>{};
        return std::nullopt;
    }

    void start(Work& work) override { accumulator().start(work); }
    void process(Work& work) override { accumulator().process(work); }
    void finish(Work& /*work*/) override { accumulator().finish(); }

    Table table(int index) override {
        if (!tables_) tables_ = fold_tables(list_, refine_all(), plan_.layout);
        return std::move(index == 0 ? tables_->candidates : tables_->folds);
    }

private:
    double dispersion_constant() const { return list_.observation.dispersion_constant; }

    void take_list(const Table& list) {
        list_ = {
            .columns = list.columns, .attributes = list.attributes, .observation = list.observation, .type = list.type};
        list_.observation.dispersion_constant = plan_.dispersion_constant.value_or(dispersion_constant());
        list_.attributes["dispersion_constant"] = dispersion_constant();
        to_fold_ = periodic_format().rows(list);
        to_fold_.resize(std::min(plan_.top, list.rows()));
    }

    FoldTarget target_of(const PeriodicCandidate& candidate, const std::vector<double>& beams) const {
        const auto beam = std::ranges::find(beams, candidate.beam);
        if (beam == beams.end()) fail("a candidate is in beam {}, which the stream to fold lacks", candidate.beam);
        if (!plan_.can_fold(candidate.period)) {
            fail(
                "a period of {:g} s cannot be folded from {:g} s of samples {:g} s apart; fold the stream that was "
                "searched",
                candidate.period, plan_.layout.duration(), plan_.layout.time.step);
        }
        const double dm = std::isnan(candidate.dm) ? 0 : candidate.dm - plan_.removed_dm();
        return {candidate.period, dm, candidate.acceleration, beam - beams.begin()};
    }

    /// It is made at first use, so that planning allocates no cubes.
    FoldAccumulator& accumulator() {
        if (accumulator_) return *accumulator_;
        const std::vector<double> beams = plan_.beams().coordinates();
        std::vector<FoldTarget> targets;
        targets.reserve(to_fold_.size());
        for (const PeriodicCandidate& candidate : to_fold_) targets.push_back(target_of(candidate, beams));
        return accumulator_.emplace(plan_.layout, std::move(targets), dispersion_constant());
    }

    std::vector<FoldedCandidate> refine_all() {
        FoldAccumulator& sums = accumulator();
        std::vector<FoldedCandidate> folded(to_fold_.size());
        parallel_for(std::ssize(folded), [&](Count i) {
            folded[i] =
                refine_candidate(to_fold_[i], sums.targets()[i].dm + plan_.removed_dm(), std::move(sums.cubes()[i]),
                                 plan_.layout, {dispersion_constant(), plan_.refine});
        });
        return folded;
    }

    FoldPlan plan_;
    /// The table that came in, and those of its rows that are folded.
    Table list_;
    std::vector<PeriodicCandidate> to_fold_;
    std::optional<FoldAccumulator> accumulator_;
    std::optional<FoldTables> tables_;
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
    PeriodicCandidate row{.method = search_method::given,
                          .period = period,
                          .frequency = 1 / period,
                          .dm = removed && !(has_band && parameters.has("dm")) ? *removed : dm,
                          .acceleration = acceleration};
    std::vector<PeriodicCandidate> rows;
    for (const double beam : plan.beams().coordinates()) {
        row.id = std::ssize(rows);
        row.beam = beam;
        if (!parameters.has("beam") || beam == static_cast<double>(parameters.integer("beam"))) rows.push_back(row);
    }
    if (rows.empty()) fail("there is no beam {}; beams count from 0", parameters.integer("beam"));
    return periodic_table(rows, plan.stream.observation);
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
    if (from_table) context.require_table(0, table_kind::periodic, "sift");
    // The refined list supersedes the one that came in, and has its role: folding does not make a rejected source good.
    TableSchema refined =
        from_table ? context.graph.schema(context.table(0)) : periodic_schema(context.graph.new_search());
    refined.columns = periodic_format().columns();
    ++refined.type.revision;
    Contract contract{.table_outputs = {refined, fold_schema(refined.type.search)}, .rows = rows_of_first_input};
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
