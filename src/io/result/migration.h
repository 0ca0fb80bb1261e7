#pragma once

#include <vector>

#include "core/table.h"

namespace skymill {

/// Gives the tables of a result or stack that skymill 0.1 wrote what later ones are stored with: their types, and the
/// columns that were added since. Nothing that was stored is changed. `tables` are all those of the file, for they
/// refer to each other, and `root` has its root attributes.
///
/// This is the only place where the meaning of a table is inferred from its contents.
void migrate_untyped_tables(std::vector<NamedTable>& tables, const Attributes& root);

}  // namespace skymill
