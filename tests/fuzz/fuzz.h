#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "core/error.h"

namespace skymill::fuzz {

/// What each program does with one input. It may throw Error; any other way of failing is a finding.
void exercise(std::string_view input);

inline void require(bool holds) {
    if (!holds) std::abort();
}

/// Lets the next check run though this one refuses the input.
template <typename Action>
void allowing_refusal(Action action) {
    try {
        action();
    } catch (const Error& error) {
        require(*error.what() != '\0');
    }
}

}  // namespace skymill::fuzz

// NOLINTNEXTLINE(misc-definitions-in-headers): each program is one source file.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    skymill::fuzz::allowing_refusal([&] { skymill::fuzz::exercise({reinterpret_cast<const char*>(data), size}); });
    return 0;
}
