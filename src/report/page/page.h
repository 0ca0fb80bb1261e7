#pragma once

#include "report/digest.h"

namespace skymill::report {

std::string page_html(const Digest& digest, const Options& options);

/// The sentences in which the page says what it had no room for.
std::vector<std::string> left_out(const Digest& digest, const Options& options);

/// The most rows of the table of candidates.
Count candidate_rows(const Options& options);

/// The numbers and tables among a result's contents.
std::string details_html(const Contents& contents);

/// The bytes that a page with no section yet has to spare, and the most that a section or a figure takes of them.
Count room_for_sections(const Digest& digest, const Options& options);
Count section_bytes(const Entry& entry);
Count figure_bytes(const DrawnFigure& figure);

}  // namespace skymill::report
