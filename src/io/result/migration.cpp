#include "io/result/migration.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "candidates/burst.h"
#include "candidates/periodic.h"

namespace skymill {
namespace {

/// Each stage of skymill 0.1 wrote a fixed set of columns, and these tell the sets apart.
TableType type_by_columns(const Table& table) {
    const auto has_all = [&](std::initializer_list<const char*> names) {
        return std::ranges::all_of(names, [&](const char* name) { return table.has(name); });
    };
    if (has_all({"snr", "dm_index", "members"})) return {table_kind::bursts, TableRole::candidates};
    if (has_all({"snr", "dm_index", "burst"})) return {table_kind::burst_events};
    if (has_all({"burst", "time_step", "dm_low", "dm_high"})) return {table_kind::burst_cutouts};
    if (has_all({"period", "sigma", "fold_snr"})) {
        const Count revision = table.attributes.contains("period_time") ? 1 : 0;
        if (table.has("width")) return {table_kind::folds};
        return {.kind = table_kind::periodic, .role = TableRole::candidates, .revision = revision};
    }
    if (has_all({"period", "sigma", "dm_step"})) return {table_kind::fourier_peaks};
    if (has_all({"beams_used", "fingerprint"})) return {table_kind::stack_days};
    if (table.attributes.contains("share_flagged")) return {table_kind::flagging};
    // The table of a user's own stage, which `collect` took for candidates if it had either of these columns.
    return {.role = table.has("snr") || table.has("sigma") ? TableRole::candidates : TableRole::detail};
}

bool same_number(double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b));
}

/// Whether `part` repeats the first rows of `whole` in this column. Only an empty table is repeated by an empty one.
bool starts_with_rows(const Table& whole, const Table& part, const char* column) {
    if (part.rows() > whole.rows() || (part.rows() == 0) != (whole.rows() == 0)) return false;
    const std::vector<double>& values = part.column(column);
    return std::equal(values.begin(), values.end(), whole.column(column).begin(), same_number);
}

/// `sift` wrote its rejected sources with the same columns and attributes as its candidates, and under any name. But
/// the run warned of them, with the period and sigma of the strongest, which is the table's first row.
bool was_rejected(const NamedTable& named, const std::string& warnings) {
    constexpr std::string_view before_period = "the strongest with a period of ";
    // Folding keeps a row's sigma, and moves its period by less than this share.
    constexpr double most_refinement = 0.03;
    const Table& table = named.table;
    if (table.rows() == 0) return named.group.ends_with("undispersed");
    const std::string after_period = fmt::format(" s and {:.1f} sigma ('least_dm: 0'", table.column("sigma")[0]);
    for (auto at = warnings.find(after_period); at != std::string::npos; at = warnings.find(after_period, at + 1)) {
        const std::size_t start = warnings.rfind(before_period, at);
        if (start == std::string::npos) continue;
        const double period = std::strtod(&warnings[start + before_period.size()], nullptr);
        if (std::abs(table.column("period")[0] / period - 1) < most_refinement) return true;
    }
    return false;
}

bool holds_events_of(const Table& bursts, const Table& events) {
    const std::vector<double>& members = bursts.column("members");
    return std::accumulate(members.begin(), members.end(), 0.0) == static_cast<double>(events.rows()) &&
           (events.rows() == 0 || events.column("snr")[0] == bursts.column("snr")[0]);
}

/// The DM-time plane of a cut-out is centred on its burst's DM.
bool holds_cutouts_of(const Table& bursts, const Table& cutouts) {
    const std::vector<Burst> rows = burst_format().rows(bursts);
    return std::ranges::all_of(burst_cutout_format().rows(cutouts), [&](const BurstCutout& cutout) {
        if (cutout.burst < 0 || cutout.burst >= std::ssize(rows)) return false;
        return !(std::abs((cutout.dm_low + cutout.dm_high) / 2 - rows[cutout.burst].dm) > 1e-6);
    });
}

/// Whether `table` describes the rows of `list`, which is a table of bursts or of periodic sources.
bool describes(const Table& table, const Table& list) {
    const std::string& kind = table.type.kind;
    if (list.type.kind == table_kind::bursts) {
        if (kind == table_kind::burst_events) return holds_events_of(list, table);
        if (kind == table_kind::burst_cutouts) return holds_cutouts_of(list, table);
        return kind == table_kind::bursts && table.rows() == list.rows() && starts_with_rows(list, table, "snr");
    }
    if (list.type.kind != table_kind::periodic) return false;
    if (kind != table_kind::folds && (kind != table_kind::periodic || table.rows() != list.rows())) return false;
    // A period that the user gave has no sigma, but then it was folded only once.
    const bool given = list.rows() > 0 && std::isnan(list.column("sigma")[0]);
    return starts_with_rows(list, table, given ? "period" : "sigma");
}

/// A search is named after the first table that lists its rows.
std::string search_of(const NamedTable& named, const std::vector<NamedTable>& tables) {
    const auto list =
        std::ranges::find_if(tables, [&](const NamedTable& other) { return describes(named.table, other.table); });
    return list == tables.end() ? named.group : list->group;
}

void add_lacking_columns(Table& table, std::vector<Column> columns) {
    for (Column& column : columns) {
        if (!table.has(column.name)) table.columns.push_back(std::move(column));
    }
}

/// Events and cut-outs referred to a burst by its row, so that is its id.
void complete_bursts(Table& table) {
    std::vector<Burst> bursts = burst_format().rows(table);
    Count id = 0;
    for (Burst& burst : bursts) {
        burst.id = id++;
        if (burst.interference) burst.reason = coincidence_reason(burst.beams);
    }
    add_lacking_columns(table, burst_format().columns(bursts));
}

/// An event has the mark of its burst.
void complete_events(Table& table, const std::vector<NamedTable>& tables) {
    std::vector<BurstEvent> events = burst_event_format().rows(table);
    for (const NamedTable& list : tables) {
        if (list.group != table.type.search || list.table.type.kind != table_kind::bursts) continue;
        const std::vector<Burst> bursts = burst_format().rows(list.table);
        for (BurstEvent& event : events)
            event.interference =
                event.burst >= 0 && event.burst < std::ssize(bursts) && bursts[event.burst].interference;
    }
    add_lacking_columns(table, burst_event_format().columns(events));
}

/// The widths were stored only with the folds, which repeat the first rows of their list.
void complete_periodic(Table& table, bool rejected, const std::vector<NamedTable>& tables) {
    std::vector<PeriodicCandidate> sources = periodic_format().rows(table);
    Count id = 0;
    for (PeriodicCandidate& source : sources) {
        source.id = id++;
        source.method = std::isnan(source.sigma) ? search_method::given : search_method::fourier;
        source.interference = rejected;
        if (rejected) source.reason = undispersed_reason;
    }
    for (const auto& [group, folds] : tables) {
        if (folds.type.kind != table_kind::folds || !starts_with_rows(table, folds, "fold_snr")) continue;
        for (Count row = 0; row < folds.rows(); ++row) sources[row].width = folds.column("width")[row];
    }
    add_lacking_columns(table, periodic_format().columns(sources));
}

}  // namespace

void migrate_untyped_tables(std::vector<NamedTable>& tables, const Attributes& root) {
    for (NamedTable& named : tables) named.table.type = type_by_columns(named.table);
    for (NamedTable& named : tables) {
        TableType& type = named.table.type;
        const bool periodic = type.kind == table_kind::periodic || type.kind == table_kind::folds;
        const bool of_bursts = type.kind == table_kind::bursts || type.kind == table_kind::burst_events ||
                               type.kind == table_kind::burst_cutouts;
        if (periodic || of_bursts) type.search = search_of(named, tables);
        if (type.kind == table_kind::bursts) complete_bursts(named.table);
        if (type.kind == table_kind::burst_events) complete_events(named.table, tables);
        if (!periodic) continue;
        const bool rejected = was_rejected(named, text_in(root, "warnings"));
        if (rejected && type.kind == table_kind::periodic) type.role = TableRole::rejected;
        complete_periodic(named.table, rejected, tables);
    }
}

}  // namespace skymill
