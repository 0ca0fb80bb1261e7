#pragma once

#include "io/read/formats/fits_table.h"

namespace skymill {

/// How many subints of `duration` seconds the file holds. That is more than NAXIS2 where the recorder died before it
/// could update that card, and fewer where the file is cut short; either adds a warning.
Count count_subints(const File& file, const FitsTable& table, double duration, std::vector<std::string>& warnings);

}  // namespace skymill
