#include "io/read/sign_survey.h"

#include <algorithm>
#include <cmath>

namespace skymill {
namespace {

/// How many codes on each side of a step count as near it.
constexpr int near_codes = 8;

}  // namespace

void SignSurvey::add(std::span<const std::byte> samples, Count width) {
    for (std::size_t at = 0; at + width <= samples.size(); at += width) {
        const auto high = static_cast<unsigned>(samples[at + width - 1]);
        ++counts_[high];
        if (width == 2 && (high == 0 || high == 255) && samples[at] != samples[at + 1]) ++small_[high == 0 ? 0 : 1];
    }
}

Count SignSurvey::across(int step) const {
    Count above = step == 0 ? small_[0] : 0;
    Count below = step == 0 ? small_[1] : 0;
    for (int distance = 1; distance <= near_codes; ++distance) {
        above += counts_[step + distance];
        below += counts_[(step + 255 - distance) % 256];
    }
    return std::min(above, below);
}

std::optional<bool> SignSurvey::is_signed() const {
    const auto zero = static_cast<double>(across(0));
    const auto middle = static_cast<double>(across(128));
    // Four standard deviations of the difference of two counts.
    if (std::abs(zero - middle) > 4 * std::sqrt(zero + middle)) return zero > middle;
    // Samples with hardly any noise: all within a few codes of zero, and some of them negative.
    const auto is_used = [](Count count) { return count > 0; };
    const bool far = std::any_of(counts_.begin() + near_codes, counts_.end() - near_codes, is_used);
    if (!far && std::any_of(counts_.end() - near_codes, counts_.end(), is_used)) return true;
    return std::nullopt;
}

}  // namespace skymill
