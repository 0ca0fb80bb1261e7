#pragma once

#include <map>
#include <string>
#include <vector>

#include "batch/run_log.h"
#include "core/table.h"

namespace skymill {

/// The outcomes and candidates of every run under one output folder.
class Collection {
public:
    struct Entry {
        /// The latest word on a result. Its `outcome` is "done", "failed", "interrupted", or "lost" for a result that
        /// was done and can no longer be read.
        LogEntry last;
        Observation observation;
        Count candidates = 0;
    };

    /// `groups` names the tables to take from each result; with none, they are its `candidate_tables`.
    /// Throws UsageError if the folder holds neither a log nor a result, or no result has one of `groups`.
    Collection(const std::string& folder, const std::vector<std::string>& groups);

    /// By the path of the result.
    const std::map<std::string, Entry>& entries() const { return entries_; }
    const std::vector<std::string>& warnings() const { return warnings_; }

    /// A row for each candidate, and one for each recording that has none.
    void write_csv(const std::function<void(std::string_view)>& write) const;

private:
    /// The values of a table, in the order of `columns_` as they were then.
    struct Rows {
        std::string group;
        std::size_t columns = 0;
        std::vector<std::string> lines;
    };

    void add_log(const std::string& path);
    void add_result(const std::string& path, const std::vector<std::string>& groups);
    Rows format_rows(const std::string& group, const Table& table);

    std::map<std::string, Entry> entries_;
    std::map<std::string, std::vector<Rows>> rows_;
    std::vector<std::string> columns_;
    std::set<std::string> groups_seen_;
    std::vector<std::string> warnings_;
};

}  // namespace skymill
