#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>

#include "core/count.h"

namespace skymill {

using Value = std::variant<Count, double, std::string>;

/// Named facts as files hold them: a recording's header, or what a stage wants written beside its output.
using Attributes = std::map<std::string, Value>;

std::string to_text(const Value& value);
/// Empty if there is none of that name.
std::string text_in(const Attributes& attributes, const std::string& name);
/// The whole or real number called `name`; nothing if there is none, or if it is text.
std::optional<double> find_number(const Attributes& attributes, const std::string& name);
/// As `find_number`, but throws Error in place of giving nothing.
double number_attribute(const Attributes& attributes, const std::string& name);

}  // namespace skymill
