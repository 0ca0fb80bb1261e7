#pragma once

#include "core/attributes.h"
#include "core/error.h"

namespace skymill {

/// The whole or real number called `name`; throws Error if there is none.
inline double number_attribute(const Attributes& attributes, const std::string& name) {
    if (const auto found = attributes.find(name); found != attributes.end()) {
        if (const auto* whole = std::get_if<Count>(&found->second)) return static_cast<double>(*whole);
        if (const auto* real = std::get_if<double>(&found->second)) return *real;
    }
    fail("it lacks the attribute '{}'", name);
}

}  // namespace skymill
