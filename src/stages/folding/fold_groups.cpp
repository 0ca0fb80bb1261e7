// Summing the channels of a sub-band costs far more than folding the sum. An error in DM smears a sub-band much less
// than it does the whole band, so candidates of similar DM share those sums, and differ only in the delays between
// them.

#include "stages/folding/fold_groups.h"

#include <cmath>
#include <numeric>
#include <tuple>

namespace skymill {
namespace {

FoldGroup make_group(const FoldLayout& layout, const std::vector<FoldTarget>& targets, std::span<const Count> members,
                     double dm, const std::vector<double>& unit_delays) {
    FoldGroup group{targets[members[0]].beam, targets[members[0]].downsampling};
    for (const Count target : members) group.members.push_back({target});
    const double row = layout.time.step * static_cast<double>(group.downsampling);
    for (Count subband = 0; subband < layout.subbands(); ++subband) {
        const auto own = std::span(unit_delays).subspan(layout.members(subband).first, layout.members(subband).count);
        const double least = std::min(dm * own.front(), dm * own.back());
        double mean_lag = 0;
        for (const double delay : own) {
            group.lags.push_back(static_cast<int>(std::lround((dm * delay - least) / row)));
            mean_lag += group.lags.back() / static_cast<double>(own.size());
        }
        const double mean_delay = std::reduce(own.begin(), own.end()) / static_cast<double>(own.size()) / row;
        for (FoldGroup::Member& member : group.members)
            member.delays.push_back(targets[member.target].dm * mean_delay - mean_lag);
    }
    group.longest_lag = std::ranges::max(group.lags);
    return group;
}

}  // namespace

std::vector<FoldGroup> fold_groups(const FoldLayout& layout, const std::vector<FoldTarget>& targets,
                                   double dispersion_constant) {
    std::vector<double> unit_delays(layout.channels.size());
    for (Count i = 0; i < std::ssize(unit_delays); ++i) unit_delays[i] = layout.delay(i, 1, dispersion_constant);
    double widest = 0;
    for (Count subband = 0; subband < layout.subbands(); ++subband) {
        const Range own = layout.members(subband);
        widest = std::max(widest, unit_delays[own.first] - unit_delays[own.end() - 1]);
    }
    const auto reach = [&](Count i) { return widest > 0 ? targets[i].smearing / widest : HUGE_VAL; };
    const auto kind = [&](Count i) { return std::pair(targets[i].downsampling, targets[i].beam); };
    std::vector<Count> order(targets.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](Count i) { return std::tuple(kind(i), targets[i].dm, i); });

    std::vector<FoldGroup> groups;
    for (auto first = order.begin(); first != order.end();) {
        // The DMs that suit all members so far.
        double lowest = -HUGE_VAL;
        double highest = HUGE_VAL;
        auto end = first;
        for (; end != order.end() && kind(*end) == kind(*first) && targets[*end].dm - reach(*end) <= highest; ++end) {
            lowest = std::max(lowest, targets[*end].dm - reach(*end));
            highest = std::min(highest, targets[*end].dm + reach(*end));
        }
        const double dm = std::clamp(std::midpoint(targets[*first].dm, targets[*(end - 1)].dm), lowest, highest);
        groups.push_back(make_group(layout, targets, {first, end}, dm, unit_delays));
        first = end;
    }
    return groups;
}

}  // namespace skymill
