#include "core/recording_info.h"

#include <array>

namespace skymill {
namespace {

struct TypeFacts {
    std::string_view name;
    Count bits;
};

constexpr std::array<TypeFacts, 12> facts{{{"uint1", 1},
                                           {"uint2", 2},
                                           {"uint4", 4},
                                           {"uint8", 8},
                                           {"int8", 8},
                                           {"uint16", 16},
                                           {"int16", 16},
                                           {"int24", 24},
                                           {"uint32", 32},
                                           {"int32", 32},
                                           {"float32", 32},
                                           {"float64", 64}}};

}  // namespace

Count sample_bits(SampleType type) {
    return facts.at(static_cast<std::size_t>(type)).bits;
}

std::string_view sample_type_name(SampleType type) {
    return facts.at(static_cast<std::size_t>(type)).name;
}

}  // namespace skymill
