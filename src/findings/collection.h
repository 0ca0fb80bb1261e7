#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "core/table.h"
#include "findings/run_history.h"

namespace skymill {

/// The outcomes and candidates of every run under one output folder.
class Collection {
public:
    /// The lines of CSV for one table, with a cell for each of the first `columns` that the collection had met.
    struct Rows {
        std::string group;
        std::size_t columns = 0;
        std::vector<std::string> lines;
    };

    /// A result, or an attempt that gave none.
    struct Entry {
        /// Its `outcome` is "done", "failed", "interrupted", or "lost" for a result that was made and can no longer be
        /// read. Its `result` is the path of one that is done.
        LogEntry run;
        Observation observation;
        Count candidates = 0;
        std::vector<Rows> tables;
    };

    /// `files` are all those under the folder. `groups` names the tables to take from each result; with none, they are
    /// its tables of candidates. Throws UsageError if there are results or logs, but no result has one of `groups`.
    Collection(const std::vector<std::string>& files, const std::vector<std::string>& groups);

    /// In the order of the results' paths. A result comes before the failures that were to have its name.
    const std::vector<Entry>& entries() const { return entries_; }
    const std::vector<std::string>& warnings() const { return warnings_; }

    /// A row for each candidate, and one for each recording that has none.
    void write_csv(const std::function<void(std::string_view)>& write) const;

private:
    void add_result(const std::string& path, const Attempts& attempts, const std::vector<std::string>& groups);
    Rows format_rows(const std::string& group, const Table& table);

    std::vector<Entry> entries_;
    std::vector<std::string> columns_;
    std::set<std::string> groups_seen_;
    std::vector<std::string> warnings_;
};

}  // namespace skymill
