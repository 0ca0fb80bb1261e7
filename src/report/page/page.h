#pragma once

#include "report/digest.h"

namespace skymill::report {

std::string page_html(const Digest& digest, const Options& options);

/// The sentences in which the page says what it had no room for.
std::vector<std::string> left_out(const Digest& digest, const Options& options);

/// The most rows of the table of candidates.
Count candidate_rows(const Options& options);

/// The HTML for the single numbers and the listings of a result.
std::string details_html(const Contents& contents);

/// The bytes that are free on a page that has its tables but no sections yet, and upper limits on what a section and a
/// figure add to it.
Count room_for_sections(const Digest& digest, const Options& options);
Count section_bytes(const Entry& entry);
Count figure_bytes(const DrawnFigure& figure);

}  // namespace skymill::report
