#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/attributes.h"
#include "core/axis.h"
#include "core/observation.h"

namespace skymill {

struct Column {
    std::string name;
    std::string unit;
    /// One for each row. In a column of text they are NaN.
    std::vector<double> values;
    bool integer = false;  ///< Stored and printed as whole numbers.
    bool is_text = false;
    /// In a column of text, one UTF-8 string for each row.
    std::vector<std::string> texts;

    static Column of_integers(std::string name) { return {.name = std::move(name), .integer = true}; }
    static Column of_text(std::string name) { return {.name = std::move(name), .is_text = true}; }
    void add_text(std::string text);
};

enum class TableRole {
    candidates,  ///< What a search found. The terminal, `collect` and the report list these rows.
    rejected,    ///< What it found and took for interference.
    detail,      ///< Anything else.
};

/// "candidates", "rejected" or "detail"
std::string_view role_name(TableRole role);

/// What a table means. It is stored with the table, so that no reader has to guess it from names or columns.
struct TableType {
    /// What a row is. skymill's own kinds are in candidates/kinds.h, and a user's stage may have any other.
    std::string kind = "other";
    TableRole role = TableRole::detail;
    /// Names the search whose ids the rows have or refer to; empty for a table that has no part in one.
    std::string search;
    /// How many stages have measured the rows again since the search. The highest revision of a list supersedes the
    /// others.
    Count revision = 0;

    friend bool operator==(const TableType&, const TableType&) = default;
};

class PulseCatalogue;

/// What a stage declares of a table while it is planned. The columns have no values.
struct TableSchema {
    TableType type;
    std::vector<Column> columns;
    /// Set by skymill's own search for bursts. Through it, `cutouts` has pictures taken while the samples pass.
    std::shared_ptr<PulseCatalogue> pulses;
};

/// A small float32 array on the host, such as the cut-outs of the top candidates.
struct Array {
    std::string name;
    std::vector<Axis> axes;
    std::vector<float> values;
    std::string unit;
};

/// What a search for pulsars covered, which the stages that judge its rows must know. A value that does not apply is
/// NaN.
struct SearchCoverage {
    /// The width of a Fourier bin and the rate of the samples, in Hz.
    double resolution = 0;
    double sample_rate = 0;
    /// How many spectra were averaged into each, and how many independent sums were tried.
    double averaged = 1;
    double trials = 1;
    /// The sigma that the rows passed.
    double threshold = 0;
    double dm_lowest = 0;
    double dm_highest = 0;
    Count beams = 1;
    /// A source below this DM is taken for interference; at 0 none is.
    double least_dm = 0;
};

/// An output whose size is known only when the recording has been read: columns of equal length, arrays, or both.
/// Arrays that name the same axis give it the same coordinates.
struct Table {
    std::vector<Column> columns;
    std::vector<Array> arrays;
    Attributes attributes;
    Observation observation;
    /// What the user should be told about it. Each is shown, and stored in the result.
    std::vector<std::string> warnings;
    /// An operator need not set this: its tables get the types that its contract declares.
    TableType type;
    /// For later stages. It is not stored; what a user needs of it is among the attributes.
    std::optional<SearchCoverage> coverage;

    Count rows() const { return columns.empty() ? 0 : std::ssize(columns[0].values); }
    bool has(std::string_view name) const { return find(name) != nullptr; }
    /// Null if there is no such column.
    const Column* find(std::string_view name) const;
    /// Throws Error if there is no such column.
    const std::vector<double>& column(std::string_view name) const;
    /// Throws Error if there is no such column of text.
    const std::vector<std::string>& texts(std::string_view name) const;
    /// One of `values` for each column of numbers and one of `words` for each column of text, in the columns' order.
    void add_row(const std::vector<double>& values, const std::vector<std::string>& words = {});
    /// Keeps the given rows, in the given order.
    void keep_rows(const std::vector<Count>& kept);
    /// Null if there is no such array.
    const Array* array(std::string_view name) const;
    /// Takes the type of `schema`. Throws Error, naming `maker`, unless its columns are those that `schema` declares.
    void conform_to(const TableSchema& schema, std::string_view maker);
};

/// A table of a result, with the name of its group.
struct NamedTable {
    std::string group;
    Table table;
};

}  // namespace skymill
