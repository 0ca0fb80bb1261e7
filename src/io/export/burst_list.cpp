#include "io/export/burst_list.h"

#include <algorithm>
#include <cmath>

#include "core/attributes.h"

namespace skymill {

long ListedBurst::log2_width() const {
    return std::lround(std::log2(width_in_samples));
}

std::map<double, std::vector<ListedBurst>> list_bursts(const Table& bursts, const RecordingInfo& recording) {
    const double tsamp = number_attribute(bursts.attributes, "tsamp");
    std::map<double, std::vector<ListedBurst>> lists;
    for (const double beam : recording.axes[beam_axis].coordinates()) lists.try_emplace(beam);
    for (const Burst& burst : burst_format().rows(bursts)) {
        if (!burst.interference) lists[burst.beam].push_back({burst, std::max(std::round(burst.width / tsamp), 1.0)});
    }
    return lists;
}

}  // namespace skymill
