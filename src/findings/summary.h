#pragma once

#include <string>

#include "io/result/result_reader.h"

namespace skymill {

/// A few lines on what a result holds: the strongest peaks of each sort along `bin`, and the first candidates of each
/// search. Empty where it has neither.
std::string describe_findings(const ResultReader& result);

}  // namespace skymill
