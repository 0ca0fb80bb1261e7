#pragma once

#include "stages/setting.h"

namespace skymill {

/// Applies each "NAME=VALUE" of `sets` to the pipeline `document`, then replaces every `$name` by its parameter.
void substitute(Setting& document, const std::vector<std::string>& sets);

/// A stage's `id`, which defaults to its `use`.
std::string stage_id(const Setting& stage);

}  // namespace skymill
