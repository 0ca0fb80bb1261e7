#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "core/count.h"

namespace skymill {

/// The name of a run's log is these two, with the shard between them.
inline constexpr std::string_view log_prefix = "skymill-log";
inline constexpr std::string_view log_extension = ".jsonl";

bool is_log_name(std::string_view file_name);

/// `text` as JSON can hold it: bytes that are not UTF-8 become U+FFFD. A file's name that this changes is logged a
/// second time, as a list of bytes under its key followed by `exact_name_suffix`.
std::string as_valid_utf8(const std::string& text);
inline constexpr const char* exact_name_suffix = "_bytes";

/// One line of a log.
struct LogEntry {
    std::string time;  ///< UTC, in a form that sorts.
    std::string recording;
    std::string result;  ///< Relative to the log's folder.
    std::string pipeline;
    std::string outcome;
    std::string reason;
    std::string device;
    double seconds = 0;
};

/// Calls `take` for each entry, and returns the number of damaged lines, which a full disk leaves.
Count read_log(const std::string& path, const std::function<void(LogEntry)>& take);

}  // namespace skymill
