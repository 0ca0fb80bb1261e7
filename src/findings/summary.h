#pragma once

#include <string>
#include <vector>

#include "io/result/result_reader.h"

namespace skymill {

/// A few lines on what a result holds: the strongest peaks of each sort along `bin`, and the first candidates of each
/// search. Empty where it has neither.
std::string describe_findings(const ResultReader& result);

/// A line for each believed candidate among `rows`, which have just been found. None if their table lists no
/// candidates.
std::vector<std::string> describe_new_rows(const std::string& group, const Table& rows);

}  // namespace skymill
