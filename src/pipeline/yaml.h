#pragma once

#include "core/count.h"
#include "stages/setting.h"

namespace skymill {

inline constexpr Count largest_yaml_bytes = Count{4} << 20;

/// One YAML document, with aliases and merge keys applied and repeated keys refused. Places read "`name`:LINE", or just
/// `name` without `numbered`. Throws PipelineError.
Setting parse_yaml(const std::string& text, const std::string& name, bool numbered = true);

/// `value` as one line of YAML that reads back the same.
std::string to_yaml(const Setting& value);

}  // namespace skymill
