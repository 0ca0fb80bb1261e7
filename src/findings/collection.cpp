#include "findings/collection.h"

#include <fmt/format.h>

#include "core/error.h"
#include "core/text.h"
#include "findings/searches.h"
#include "io/keep/names.h"
#include "io/result/csv.h"
#include "io/result/result_reader.h"

namespace skymill {
namespace {

Observation observation_of(const ResultReader& result, const std::vector<NamedTable>& tables) {
    if (!tables.empty()) return tables[0].table.observation;
    const std::vector<ResultReader::Output> outputs = result.outputs();
    if (outputs.empty() || outputs[0].datasets.empty()) return {};
    return result.stream_info(outputs[0].group, outputs[0].datasets[0]).observation;
}

constexpr std::string_view recording_headings =
    "recording,outcome,reason,seconds,device,pipeline,result,source_name,start_mjd,candidates,table";

std::string recording_cells(const Collection::Entry& entry) {
    const LogEntry& run = entry.run;
    const bool done = run.outcome == "done" || run.outcome == "superseded";
    return joined({csv_text(run.recording), csv_text(run.outcome), csv_text(run.reason),
                   run.seconds > 0 ? csv_number(run.seconds) : "", csv_text(run.device), csv_text(run.pipeline),
                   done ? csv_text(run.result) : "", csv_text(entry.observation.source_name),
                   entry.observation.start ? csv_number(entry.observation.start->mjd()) : "",
                   done ? std::to_string(entry.candidates) : ""},
                  ",");
}

LogEntry run_of(const ResultReader& result, const std::optional<LogEntry>& logged) {
    const Attributes& root = result.attributes();
    // A recording that was moved is found up to date at its new place, which only the log knows.
    const bool skipped = logged && logged->outcome == "skipped";
    return {.recording = skipped ? logged->recording : text_in(root, "source_file"),
            .result = result.path(),
            .pipeline = text_in(root, "pipeline_name"),
            .outcome = is_superseded(result.path()) ? "superseded" : "done",
            .device = text_in(root, "device"),
            .seconds = logged ? logged->seconds : 0};
}

/// A stack is laid out as a result, but is not the outcome of a recording.
bool is_stack(const ResultReader& result) {
    return result.attributes().contains("days_used");
}

}  // namespace

Collection::Collection(const std::vector<std::string>& files, const std::vector<std::string>& groups) {
    RunHistory history(files);
    warnings_ = history.warnings;
    for (const auto& [log, reason] : history.unreadable_logs) warnings_.push_back(reason);
    for (const std::string& path : files) {
        if (path.ends_with(".h5")) history.results.try_emplace(path);
    }
    for (const auto& [path, attempts] : history.results) {
        add_result(path, attempts, groups);
        for (const LogEntry& failure : attempts.failures) entries_.push_back({failure});
    }
    for (const std::string& group : groups) {
        if (entries_.empty() || groups_seen_.contains(group)) continue;
        fail<UsageError>("no result has the table '{}'; {}", group,
                         suggestion(group, {groups_seen_.begin(), groups_seen_.end()}));
    }
}

void Collection::add_result(const std::string& path, const Attempts& attempts, const std::vector<std::string>& groups) {
    // Until the file is known to be a result, a fault matters only if a log promises one: it may be a recording.
    std::optional<LogEntry> run = attempts.success;
    try {
        const ResultReader result(path);
        if (is_stack(result)) return;
        run = run_of(result, attempts.success);

        const std::vector<NamedTable> tables = result.all_columns();
        std::vector<const NamedTable*> taken;
        if (groups.empty()) taken = tables_of_findings(tables);
        for (const NamedTable& named : tables) {
            groups_seen_.insert(named.group);
            if (std::ranges::count(groups, named.group) > 0) taken.push_back(&named);
        }
        Entry entry{*run, observation_of(result, tables)};
        for (const NamedTable* named : taken) {
            entry.candidates += named->table.rows();
            entry.tables.push_back(format_rows(named->group, named->table));
        }
        entries_.push_back(std::move(entry));
    } catch (const Error& error) {
        if (!run) return;
        run->outcome = "lost";
        run->reason = error.what();
        entries_.push_back({*run});
    }
}

Collection::Rows Collection::format_rows(const std::string& group, const Table& table) {
    for (const Column& column : table.columns) {
        if (std::ranges::count(columns_, column.name) == 0) columns_.push_back(column.name);
    }
    Rows rows{group, columns_.size(), std::vector<std::string>(table.rows())};
    for (const std::string& name : columns_) {
        const Column* column = table.find(name);
        for (Count row = 0; row < table.rows(); ++row) {
            rows.lines[row] += ',';
            if (column != nullptr) rows.lines[row] += csv_cell(*column, row);
        }
    }
    return rows;
}

void Collection::write_csv(const std::function<void(std::string_view)>& write) const {
    std::string headings(recording_headings);
    for (const std::string& name : columns_) {
        // A candidate has a `reason` as its recording does, and programs that read CSV need distinct headings.
        const bool taken = fmt::format(",{},", recording_headings).find("," + name + ",") != std::string::npos;
        headings += "," + csv_text(taken ? "candidate_" + name : name);
    }
    write(headings + "\n");
    for (const Entry& entry : entries_) {
        const std::string start = recording_cells(entry) + ",";
        if (entry.candidates == 0) {
            write(start + std::string(columns_.size(), ',') + "\n");
            continue;
        }
        std::string text;
        for (const Rows& rows : entry.tables) {
            const std::string group = csv_text(rows.group);
            for (const std::string& line : rows.lines) {
                text.append(start).append(group).append(line).append(columns_.size() - rows.columns, ',').append("\n");
            }
        }
        write(text);
    }
}

}  // namespace skymill
