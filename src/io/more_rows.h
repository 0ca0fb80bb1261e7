#pragma once

#include "core/table.h"

namespace skymill {

/// Throws Error, naming `place`, unless `rows` can follow `earlier`: it has the same columns, and the same arrays,
/// which differ only in the length of their first axis.
void check_more_rows(const Table& earlier, const Table& rows, std::string_view place);

/// Checks that, and adds `rows` to `table`. The first axis of each array then counts from 0.
void append_rows(Table& table, const Table& rows, std::string_view place);

}  // namespace skymill
