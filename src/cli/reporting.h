#pragma once

#include "cli/command.h"
#include "report/report.h"

/// What `report` and `run --report` share.
namespace skymill {

/// `options`, followed by those of a report.
std::vector<Option> with_report_options(std::vector<Option> options);

/// Throws UsageError.
report::Options report_options(const Arguments& arguments, const std::string& page);

/// Writes the report and says what it holds. Something failed if a file could not be read.
ExitStatus write_and_announce(const std::vector<report::Input>& inputs, const report::Options& options);

}  // namespace skymill
