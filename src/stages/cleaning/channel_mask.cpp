#include "stages/cleaning/channel_mask.h"

#include <fmt/format.h>

#include <algorithm>

namespace skymill {
namespace {

Count bit_of(const std::string& reason) {
    return Count{1} << (std::ranges::find(flag_reasons(), reason) - flag_reasons().begin());
}

}  // namespace

const std::vector<std::string>& flag_reasons() {
    static const std::vector<std::string> reasons = [] {
        std::vector<std::string> names{"missing", "dead", "user"};
        for (const Detector& detector : detectors()) names.push_back(detector.name);
        return names;
    }();
    return reasons;
}

ChannelFlags add_channel_flags(const Cells& cells, const Parameters& parameters) {
    std::vector<StreamId> masks;
    std::string masks_in_kernel;
    for (const Detector& detector : detectors()) {
        const auto threshold = static_cast<float>(parameters.number(detector.name));
        if (threshold <= 0 || cells.channels() < least_channels_to_compare) continue;
        masks.push_back(detector.add(cells, threshold, parameters));
        masks_in_kernel += fmt::format("DO({}, {}) ", detector.name, bit_of(detector.name));
    }
    const ProgramSource program = ProgramSource{"channel_mask.cl"}
                                      .define("MISSING", bit_of("missing"))
                                      .define("DEAD", bit_of("dead"))
                                      .define("USER", bit_of("user"))
                                      .define("FOR_EACH_DETECTOR(DO)", masks_in_kernel);

    StreamInfo mask = cells.info(Element::int32);
    mask.attributes["samples_per_row"] = cells.input.raw.window.chunk;
    for (const std::string& reason : flag_reasons()) mask.attributes["bit_" + reason] = bit_of(reason);
    const std::vector<StreamId> made = cells.add(
        {.program = program, .entry = "join_masks", .inputs = masks, .outputs = {mask, cells.info(Element::float32)}});
    return {made[0], made[1]};
}

}  // namespace skymill
