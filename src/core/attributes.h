#pragma once

#include <map>
#include <string>
#include <variant>

#include "core/count.h"

namespace skymill {

using Value = std::variant<Count, double, std::string>;

/// Named facts: a recording's header, or what a stage wants kept beside its output.
using Attributes = std::map<std::string, Value>;

std::string to_text(const Value& value);
/// Empty if there is none of that name.
std::string text_in(const Attributes& attributes, const std::string& name);

}  // namespace skymill
