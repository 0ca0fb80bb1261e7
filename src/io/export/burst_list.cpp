#include "io/export/burst_list.h"

#include <algorithm>
#include <cmath>

#include "core/attributes.h"
#include "core/error.h"

namespace skymill {

long ListedBurst::log2_width() const {
    return std::lround(std::log2(width));
}

std::map<double, std::vector<ListedBurst>> list_bursts(const Table& bursts, const RecordingInfo& recording) {
    for (const char* name : {"snr", "dm", "time", "sample", "width", "beam"}) {
        if (!bursts.has(name)) fail("it has no column '{}'; this format is for the table of `single_pulse`", name);
    }
    const double tsamp = number_attribute(bursts.attributes, "tsamp");
    std::map<double, std::vector<ListedBurst>> lists;
    for (const double beam : recording.axes[beam_axis].coordinates()) lists.try_emplace(beam);
    for (Count row = 0; row < bursts.rows(); ++row) {
        const auto at = [&](const char* column) { return bursts.column(column)[row]; };
        if (bursts.has("interference") && at("interference") != 0) continue;
        lists[at("beam")].push_back(
            {at("snr"), at("dm"), at("time"), at("sample"), std::max(std::round(at("width") / tsamp), 1.0), row});
    }
    return lists;
}

}  // namespace skymill
