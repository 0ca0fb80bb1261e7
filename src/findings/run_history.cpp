#include "findings/run_history.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "core/error.h"
#include "core/text.h"

namespace skymill {
namespace {

bool succeeded(const LogEntry& line) {
    return line.outcome == "done" || line.outcome == "skipped";
}

/// Whether the two paths are one recording, before and after its archive was moved.
bool was_moved(const std::string& from, const std::string& to) {
    std::error_code ignored;
    return !std::filesystem::exists(from, ignored) && std::filesystem::exists(to, ignored);
}

/// The lines about one result's name, which may come in any order.
class ResultLines {
public:
    void add(LogEntry line) {
        if (line.outcome == "done" && line.time >= made_.time) made_ = line;
        LogEntry& latest = latest_[as_valid_utf8(line.recording)];
        if (line.time >= latest.time) latest = std::move(line);
    }

    Attempts attempts() const {
        Attempts found;
        for (const auto& [recording, line] : latest_) {
            if (succeeded(line) && (!found.success || line.time > found.success->time)) found.success = line;
        }
        for (const auto& [recording, line] : latest_) {
            if (succeeded(line)) continue;
            const auto& success = found.success;
            if (success && success->time > line.time && was_moved(line.recording, success->recording)) continue;
            found.failures.push_back(line);
        }
        if (found.success) found.success->seconds = made_.seconds;
        return found;
    }

private:
    LogEntry made_;
    /// For each recording that was given this name.
    std::map<std::string, LogEntry> latest_;
};

}  // namespace

RunHistory::RunHistory(const std::vector<std::string>& files) {
    // The logs of skymill 0.1 hold a name that is not UTF-8 only with U+FFFD in it.
    std::map<std::string, std::string> exact_paths;
    for (const std::string& path : files) {
        if (std::string logged = as_valid_utf8(path); logged != path) exact_paths.emplace(std::move(logged), path);
    }
    std::map<std::string, ResultLines> lines;
    for (const std::string& log : files) {
        const std::string folder = log.substr(0, log.rfind('/') + 1);
        if (!is_log_name(log.substr(folder.size()))) continue;
        const std::string logged_folder = as_valid_utf8(folder);
        try {
            const Count damaged = read_log(log, [&](LogEntry line) {
                const auto exact = exact_paths.find(logged_folder + line.result);
                ResultLines& of_result = lines[exact == exact_paths.end() ? folder + line.result : exact->second];
                of_result.add(std::move(line));
            });
            if (damaged > 0)
                warnings.push_back(fmt::format("{}: passed over {}", log, how_many(damaged, "damaged line")));
        } catch (const Error& error) {
            unreadable_logs[log] = error.what();
        }
    }
    for (const auto& [path, of_result] : lines) results[path] = of_result.attempts();
}

}  // namespace skymill
