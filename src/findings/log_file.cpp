#include "findings/log_file.h"

#include <fstream>
#include <nlohmann/json.hpp>
#include <system_error>
#include <vector>

#include "core/error.h"

namespace skymill {
namespace {

using nlohmann::json;

std::string logged_name(const json& line, const std::string& key) {
    const auto exact = line.find(key + exact_name_suffix);
    if (exact == line.end()) return line.at(key);
    const std::vector<unsigned char> bytes = *exact;
    return {bytes.begin(), bytes.end()};
}

}  // namespace

bool is_log_name(std::string_view file_name) {
    return file_name.starts_with(log_prefix) && file_name.ends_with(log_extension);
}

std::string as_valid_utf8(const std::string& text) {
    return json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace));
}

Count read_log(const std::string& path, const std::function<void(LogEntry)>& take) {
    std::ifstream file(path);
    if (!file) fail("{}: cannot open it: {}", path, std::generic_category().message(errno));
    Count damaged = 0;
    for (std::string text; std::getline(file, text);) {
        if (text.empty()) continue;
        try {
            const json line = json::parse(text);
            take({line.at("time"), logged_name(line, "recording"), logged_name(line, "result"), line.at("pipeline"),
                  line.at("outcome"), line.at("reason"), line.at("device"), line.at("seconds")});
        } catch (const json::exception&) {
            ++damaged;
        }
    }
    return damaged;
}

}  // namespace skymill
