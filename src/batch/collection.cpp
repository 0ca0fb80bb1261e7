#include "batch/collection.h"

#include "batch/findings.h"
#include "batch/inputs.h"
#include "core/text.h"
#include "io/result/csv.h"

namespace skymill {
namespace {

Observation observation_of(const ResultReader& result, const std::vector<ResultReader::Output>& outputs) {
    if (outputs.empty()) return {};
    const ResultReader::Output& first = outputs[0];
    return first.is_table ? result.columns(first.group).observation
                          : result.stream_info(first.group, first.datasets.at(0)).observation;
}

constexpr std::string_view recording_headings =
    "recording,outcome,reason,seconds,device,pipeline,result,source_name,start_mjd,candidates,table";

std::string recording_cells(const std::string& result, const Collection::Entry& entry) {
    const LogEntry& last = entry.last;
    const bool done = last.outcome == "done";
    return joined({csv_text(last.recording), csv_text(last.outcome), csv_text(last.reason),
                   last.seconds > 0 ? csv_number(last.seconds) : "", csv_text(last.device), csv_text(last.pipeline),
                   done ? csv_text(result) : "", csv_text(entry.observation.source_name),
                   entry.observation.start_mjd ? csv_number(*entry.observation.start_mjd) : "",
                   done ? std::to_string(entry.candidates) : ""},
                  ",");
}

}  // namespace

Collection::Collection(const std::string& folder, const std::vector<std::string>& groups) {
    if (!describe_file(folder).is_folder)
        fail<UsageError>("{}: there is no such folder; name the one that `run -o` was given", folder);
    std::set<std::string> results;
    for (const FoundFile& found : find_files({folder}).files) {
        const std::string& path = found.file.path;
        if (!found.fault.empty()) warnings_.push_back(found.fault);
        if (found.file.is_pipe || found.file.is_folder) continue;
        if (is_log_name(path.substr(path.rfind('/') + 1))) add_log(path);
        if (path.ends_with(".h5")) results.insert(path);
    }
    for (const auto& [path, entry] : entries_) results.insert(path);
    for (const std::string& path : results) add_result(path, groups);

    if (entries_.empty())
        fail<UsageError>("{}: it holds no result and no log; name the folder that `run -o` was given", folder);
    for (const std::string& group : groups) {
        if (groups_seen_.contains(group)) continue;
        fail<UsageError>("no result has the table '{}'; {}", group,
                         suggestion(group, {groups_seen_.begin(), groups_seen_.end()}));
    }
}

void Collection::add_log(const std::string& path) {
    const std::string folder = path.substr(0, path.rfind('/') + 1);
    const Count damaged = read_log(path, [&](LogEntry line) {
        LogEntry& last = entries_[folder + line.result].last;
        if (line.outcome != "failed") line.reason.clear();
        // Skipping confirms a result, and says nothing of how it was made.
        if (line.outcome == "skipped") {
            line.outcome = "done";
            line.seconds = 0;
        }
        const bool both_done = line.outcome == "done" && last.outcome == "done";
        if (line.time < last.time) std::swap(line, last);
        if (both_done && line.seconds == 0) line.seconds = last.seconds;
        last = std::move(line);
    });
    if (damaged > 0) warnings_.push_back(fmt::format("{}: passed over {} damaged lines", path, damaged));
}

void Collection::add_result(const std::string& path, const std::vector<std::string>& groups) {
    const auto logged = entries_.find(path);
    // Whatever is under the name of a run that failed is older, and may be from other settings.
    if (logged != entries_.end() && logged->second.last.outcome != "done") return;
    try {
        const ResultReader result(path);
        if (!result.attributes().contains("source_file")) return;
        Entry& entry = entries_[path];
        entry.last.outcome = "done";
        entry.last.recording = text_in(result.attributes(), "source_file");
        entry.last.device = text_in(result.attributes(), "device");
        entry.last.pipeline = text_in(result.attributes(), "pipeline_name");

        const std::vector<ResultReader::Output> outputs = result.outputs();
        std::vector<NamedTable> tables = groups.empty() ? candidate_tables(result) : std::vector<NamedTable>{};
        for (const ResultReader::Output& output : outputs) {
            if (!output.is_table) continue;
            groups_seen_.insert(output.group);
            if (std::ranges::count(groups, output.group) > 0)
                tables.push_back({output.group, result.columns(output.group)});
        }
        entry.observation = tables.empty() ? observation_of(result, outputs) : tables[0].table.observation;
        for (const auto& [group, table] : tables) {
            entry.candidates += table.rows();
            rows_[path].push_back(format_rows(group, table));
        }
    } catch (const Error& error) {
        if (!entries_.contains(path)) return;
        entries_[path].last.outcome = "lost";
        entries_[path].last.reason = error.what();
    }
}

Collection::Rows Collection::format_rows(const std::string& group, const Table& table) {
    for (const Column& column : table.columns) {
        if (std::ranges::count(columns_, column.name) == 0) columns_.push_back(column.name);
    }
    Rows rows{group, columns_.size(), std::vector<std::string>(table.rows())};
    for (const std::string& name : columns_) {
        const auto column = std::ranges::find(table.columns, name, &Column::name);
        for (Count row = 0; row < table.rows(); ++row) {
            rows.lines[row] += ',';
            if (column != table.columns.end()) rows.lines[row] += csv_number(column->values[row], column->integer);
        }
    }
    return rows;
}

void Collection::write_csv(const std::function<void(std::string_view)>& write) const {
    std::string headings(recording_headings);
    for (const std::string& name : columns_) headings += "," + csv_text(name);
    write(headings + "\n");
    for (const auto& [path, entry] : entries_) {
        const std::string start = recording_cells(path, entry) + ",";
        if (entry.candidates == 0) {
            write(start + std::string(columns_.size(), ',') + "\n");
            continue;
        }
        std::string text;
        for (const Rows& rows : rows_.at(path)) {
            const std::string group = csv_text(rows.group);
            for (const std::string& line : rows.lines) {
                text.append(start).append(group).append(line).append(columns_.size() - rows.columns, ',').append("\n");
            }
        }
        write(text);
    }
}

}  // namespace skymill
