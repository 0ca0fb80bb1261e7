#pragma once

#include <string>
#include <vector>

#include "core/count.h"
#include "io/keep/replacing.h"
#include "report/plot/image_format.h"

namespace skymill::report {

/// Every page's title ends so.
inline constexpr DerivedKind page_kind{"a report", " – skymill report</title>"};

/// A result to show, or a recording that should have had one.
struct Input {
    std::string result;
    /// Where a run's log names it; a result names its own.
    std::string recording;
    /// The result is read only if this is "done".
    std::string outcome = "done";
    std::string reason;
};

struct Options {
    std::string page = "report.html";
    /// If given, each figure of the page also goes under this folder, in each of `formats`.
    std::string plots;
    std::vector<plot::ImageFormat> formats{plot::ImageFormat::png};
    /// Of the page. A larger one may also take more work.
    Count most_bytes = Count{40} << 20;
    /// Files that lay beside the results and were not opened, for the page to list.
    std::vector<std::string> passed_over;
};

struct Account {
    Count results = 0;
    Count figures = 0;
    Count bytes = 0;
    /// Why a file, or a part of one, could not be read.
    std::vector<std::string> faults;
    /// What the page had no room for, as it says itself.
    std::vector<std::string> left_out;
};

/// Writes one HTML file that needs no other. An input that cannot be read is listed in it with the reason. Throws Error
/// only if the page or a plot cannot be written.
Account write_report(const std::vector<Input>& inputs, const Options& options);

}  // namespace skymill::report
