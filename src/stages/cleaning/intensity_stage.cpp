#include "stages/basic/select.h"
#include "stages/stage.h"
#include "stages/step.h"

namespace skymill {
namespace {

StreamId add_hands(Graph& graph, StreamId input) {
    const StreamId hands = add_slice(graph, input, "pol", {0, 2});
    StreamInfo total = graph.info(hands);
    total.axis("pol") = Axis{"pol"};
    total.observation.polarisations = Polarisations::total_first;
    // Only the axes outside `pol` can be tiled without changing the distance between the hands.
    std::vector<std::string> outer = total.inner_axes();
    outer.erase(std::ranges::find(outer, "pol"), outer.end());
    return add_step(
        graph,
        {.inputs = {{hands, {}, Layout::series}}, .outputs = {{total, Layout::series}}, .independent_axes = outer},
        {sample_program("intensity.cl"), "add_hands", sample_grid, {total.split("pol").inner}})[0];
}

bool sums_two_hands(StageContext& context, Count pols) {
    const std::string& given = context.parameters.text("polarisations");
    if (given != "auto") return given == "two_hands";
    const Polarisations known = context.info().observation.polarisations;
    // After a `select`, the coordinates say which of the recording's entries are left.
    const Axis entries = context.info().has("pol") ? context.info().axis("pol") : Axis{"pol"};
    const bool two_hands = known == Polarisations::two_hands;
    const bool lost_total = two_hands ? entries.at(0) > 1 : known == Polarisations::total_first && entries.at(0) > 0;
    if (known == Polarisations::no_total || lost_total) {
        fail(
            "its first polarisation is Q, U, V or a cross term, not total intensity; to search it all the same, set "
            "'polarisations: first'");
    }
    if (known != Polarisations::unknown || pols == 1) return two_hands && pols > 1 && entries.at(1) <= 1;
    // The second of four may be Q, whereas the first is always a power.
    context.warnings.push_back(fmt::format(
        "the file does not say what its {} polarisations are, so {}; set 'polarisations' to first or two_hands", pols,
        pols == 2 ? "they are summed" : "only the first is used"));
    return pols == 2;
}

void plan_intensity(StageContext& context) {
    const StreamInfo& info = context.info();
    require_power_series(info);
    const Count pols = info.split("pol").length;
    const bool summed = sums_two_hands(context, pols);
    if (pols == 1) return context.publish(context.stream());
    context.publish(summed ? add_hands(context.graph, context.stream())
                           : add_slice(context.graph, context.stream(), "pol", {0, 1}));
}

}  // namespace

StageType intensity_stage() {
    return {"intensity",
            "Total intensity from several polarisations. Cross terms never enter; one polarisation passes unchanged.",
            {{.name = "polarisations",
              .kind = Parameter::Kind::choice,
              .default_text = "auto",
              .help = "What makes the total: the first entry (I), the sum of the first two (AA and BB), or as the "
                      "header says.",
              .choices = {"auto", "first", "two_hands"}}},
            plan_intensity};
}

}  // namespace skymill
