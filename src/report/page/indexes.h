#pragma once

#include "report/digest.h"

/// The two tables at the head of a page, as HTML.
namespace skymill::report {

/// Of more than `most_rows` entries, it lists the failures first, which take up to half, and then the strongest.
std::string recordings_html(const Digest& digest, Count most_rows);

std::string candidates_html(const Digest& digest);

}  // namespace skymill::report
