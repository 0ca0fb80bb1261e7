#pragma once

#include <functional>

#include "stack/stack.h"

namespace skymill {

struct AddingRules {
    /// As for `judge`.
    double noise_ratio = 4;
    bool keep_lines = false;
};

/// How many of the files went each way.
struct Added {
    Count added = 0;
    /// Bad in every beam.
    Count dropped = 0;
    Count repeated = 0;
    /// Unreadable, or unlike the stack.
    Count refused = 0;
};

/// Adds the results `paths` to `stack`, reading each twice and holding one at a time. An empty stack takes the kind
/// of spectra that most of them have. `tell` gets a line for each file that is not used whole.
Added add_days(Stack& stack, const std::vector<std::string>& paths, const AddingRules& rules,
               const std::function<void(const std::string&)>& tell);

}  // namespace skymill
