#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "findings/log_file.h"

namespace skymill {

/// What the logs say about one result's name. They never decide whether a result counts: a result that opens does,
/// whatever was tried under its name afterwards, and also if no log names it.
struct Attempts {
    /// The latest line that made the result or found it up to date, with the `seconds` that it took to make. Unset if
    /// that recording has failed since, for then nothing is lost if the result is missing.
    std::optional<LogEntry> success;
    /// The latest line of each recording whose last attempt failed or was interrupted.
    std::vector<LogEntry> failures;
};

struct RunHistory {
    /// Reads those of `files` that are logs. The others are the files that the logs may speak of.
    explicit RunHistory(const std::vector<std::string>& files);

    /// By the result's path, which starts as that of its log does.
    std::map<std::string, Attempts> results;
    /// A message for each log with damaged lines.
    std::vector<std::string> warnings;
    /// The reason for each log that could not be read, by its path.
    std::map<std::string, std::string> unreadable_logs;
};

}  // namespace skymill
