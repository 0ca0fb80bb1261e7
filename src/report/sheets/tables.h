#pragma once

#include "report/sheets/sheet.h"

namespace skymill::report {

/// Shows a table of any kind: its first rows as text, its columns against the first, and its arrays.
void add_table(Contents& contents, const ResultReader& reader, const std::string& group, const Table& outline);

/// Shows the first rows of a table as text.
void add_listing(Contents& contents, const std::string& group, Table table);

/// Whether these are the few values that `sort` kept, with their indices.
bool is_short_ranking(const std::vector<Field>& fields);

/// Lists them with their coordinates, and with periods where those are frequencies.
void add_ranking(Contents& contents, const ResultReader& reader, const std::vector<Field>& fields);

}  // namespace skymill::report
