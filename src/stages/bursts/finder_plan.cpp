#include "stages/bursts/finder_plan.h"

#include <cmath>
#include <numeric>

#include "stages/bursts/impulse_rows.h"

namespace skymill {
namespace {

/// Tiers share a finder if none then waits longer than this, or than this many times its own wait.
constexpr double shared_wait_seconds = 6;
constexpr double shared_wait_ratio = 2;
/// Nor may the wait make the finder keep more than this of its finest resolution.
constexpr double most_shared_bytes = 1 << 30;
/// A pulse is about six pixels wide, so these measure the noise of its boxcar to a tenth. A single series costs little,
/// and its white noise is not known beforehand, so it gets more.
constexpr Count waterfall_pixels_before = 576;
constexpr Count series_pixels_before = 2048;
/// After the widest boxcar of a stretch, a finder sees at least this many of its widths.
constexpr Count widths_after = 4;

double whole_wait(const Tier& tier) {
    return tier.wait() + static_cast<double>(tier.strip * tier.factor());
}

}  // namespace

std::vector<std::vector<std::shared_ptr<Tier>>> share_out_tiers(const Graph& graph, const BurstSearch& search) {
    std::vector<std::shared_ptr<Tier>> tiers = search.tiers;
    std::ranges::stable_sort(tiers, {}, [](const auto& tier) { return whole_wait(*tier); });
    std::vector<std::vector<std::shared_ptr<Tier>>> shares;
    double longest_wait = 0;
    double sample_bytes = 0;
    for (const auto& tier : tiers) {
        const double wait = whole_wait(*tier);
        // The parts of the band wait exactly as long as the whole does, and always go with it.
        const bool as_before = !shares.empty() && wait == whole_wait(*shares.back().back());
        if (!as_before && (wait > longest_wait || wait * sample_bytes > most_shared_bytes)) {
            shares.emplace_back();
            longest_wait = std::max(shared_wait_seconds / search.time.step, shared_wait_ratio * wait);
            sample_bytes = 0;
        }
        shares.back().push_back(tier);
        const Resolution& finest = tier->resolutions.front();
        sample_bytes = std::max(sample_bytes, static_cast<double>(graph.info(finest.stream).row_bytes()) /
                                                  static_cast<double>(finest.factor));
    }
    return shares;
}

FinderPlan plan_finder(Graph& graph, const BurstSearch& search, const std::vector<std::shared_ptr<Tier>>& tiers,
                       std::optional<EarlierFinder> earlier) {
    FinderPlan plan{.pixels_before = search.band.size() > 1 ? waterfall_pixels_before : series_pixels_before,
                    .stretch = earlier ? earlier->stretch : 1};
    double longest_wait = 0;
    for (const auto& tier : tiers) {
        plan.stretch = std::lcm(plan.stretch, tier->strip * tier->factor());
        const Count after = widths_after * tier->most_width * tier->factor();
        plan.ahead = std::max(plan.ahead, static_cast<Count>(tier->sweep) + after);
        longest_wait = std::max(longest_wait, tier->wait());
    }

    std::vector<Contract::Input>& inputs = plan.contract.inputs;
    // For each tier: its input, the strips of its lead, and its strips in a stretch.
    std::vector<std::array<Count, 3>> paces;
    for (const auto& tier : tiers) {
        const Count strip = tier->strip * tier->factor();
        const Count strips = plan.stretch / strip;
        const Count lead = tier->lead / tier->strip;
        // The strips that a quicker tier has ready by then are read too. They may hold the pulse behind a slower one's
        // peak.
        const auto early = static_cast<Count>(longest_wait - tier->wait()) / strip;
        const PeakStreams peaks = add_boxcar_search(graph, tier);
        paces.push_back({std::ssize(inputs), lead, strips});
        plan.tiers.push_back({tier, inputs.size()});
        for (const StreamId id : {peaks.counts, peaks.peaks}) inputs.push_back({id, {lead + strips + early, strips}});
    }
    for (FinderPlan::TierInput& input : plan.tiers) {
        for (const Resolution& resolution : input.tier->resolutions) {
            const auto known = std::ranges::find(inputs, resolution.stream, &Contract::Input::stream);
            input.resolutions.push_back(known - inputs.begin());
            if (known != inputs.end()) continue;
            // A pixel may be two rows, and one of a picture four.
            const Count before = 2 * plan.pixels_before;
            const Count rows = plan.stretch / resolution.factor;
            const Count after = std::max(ceil_div(plan.ahead, resolution.factor), Count{64});
            inputs.push_back({resolution.stream, {before + rows + after, rows, -before}, Layout::series});
            plan.behind = std::max(plan.behind, before * resolution.factor);
        }
    }
    if (earlier) {
        const Count rows = plan.stretch / earlier->stretch;
        plan.ahead = round_up(plan.ahead, earlier->stretch);
        inputs.push_back({earlier->progress, {rows + plan.ahead / earlier->stretch, rows}});
    } else if (search.impulses) {
        plan.impulses = inputs.size();
        inputs.push_back({*search.impulses, {plan.stretch + plan.ahead + longest_impulse + 1, plan.stretch, -1}});
    }

    StreamInfo progress{.axes = {search.time.strided(plan.stretch, 0)}};
    if (graph.info(tiers[0]->series.stream).has("beam")) progress.axes.push_back(search.beams);
    plan.contract.outputs = {Contract::Output{progress}};
    plan.contract.table_outputs = {TableSchema{}};
    plan.contract.independent_axes = {"beam"};
    plan.contract.rows = [paces](const std::vector<Count>& rows) {
        Count stretches = 0;
        for (const auto& [input, lead, strips] : paces)
            stretches = std::max(stretches, ceil_div(rows[input] - lead, strips));
        return stretches;
    };
    return plan;
}

}  // namespace skymill
