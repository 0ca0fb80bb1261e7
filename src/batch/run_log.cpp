#include "batch/run_log.h"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "batch/inputs.h"
#include "batch/shard.h"
#include "findings/log_file.h"

namespace skymill {
namespace {

using Json = nlohmann::ordered_json;

std::string log_name(const Shard& shard) {
    return fmt::format("{}{}{}", log_prefix, shard_suffix(shard), log_extension);
}

std::string host_name() {
    std::array<char, 256> name{};
    return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "";
}

std::string utc_now() {
    timespec moment{};
    clock_gettime(CLOCK_REALTIME, &moment);
    std::tm date{};
    gmtime_r(&moment.tv_sec, &date);
    return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", date.tm_year + 1900, date.tm_mon + 1, date.tm_mday,
                       date.tm_hour, date.tm_min, date.tm_sec, moment.tv_nsec / 1'000'000);
}

std::string dumped(const Json& value) {
    return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void add_file_name(Json& line, const std::string& key, const std::string& name) {
    line[key] = name;
    if (as_valid_utf8(name) != name)
        line[key + exact_name_suffix] = std::vector<unsigned char>(name.begin(), name.end());
}

bool ends_in_mid_line(int descriptor) {
    const off_t size = lseek(descriptor, 0, SEEK_END);
    char last = '\n';
    return size > 0 && pread(descriptor, &last, 1, size - 1) == 1 && last != '\n';
}

}  // namespace

RunLog::RunLog(const BatchOptions& options, std::string pipeline_name)
    : path_(path_in(options.output_folder, log_name(options.shard))),
      pipeline_name_(std::move(pipeline_name)),
      host_(host_name()) {
    std::error_code error;
    std::filesystem::create_directories(options.output_folder, error);
    if (error)
        fail("{}: cannot make the output folder: {}; give another with -o", options.output_folder, error.message());
    descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor_ < 0) {
        fail("{}: cannot write it: {}; give another output folder with -o", path_,
             std::generic_category().message(errno));
    }
}

RunLog::~RunLog() {
    close(descriptor_);
}

void RunLog::add(const Outcome& outcome) {
    const double seconds = outcome.opening.seconds() + outcome.running.seconds() + outcome.closing.seconds();
    Json line = Json::object();
    line["time"] = utc_now();
    add_file_name(line, "recording", outcome.job->files[0].real_path);
    add_file_name(line, "result", outcome.job->result_name);
    line["pipeline"] = pipeline_name_;
    line["outcome"] = kind_name(outcome.kind);
    line["reason"] = outcome.reason;
    line["seconds"] = std::round(seconds * 1e4) / 1e4;
    line["device"] = outcome.device != nullptr ? outcome.device->name : "";
    line["host"] = host_;
    if (outcome.kind == Outcome::Kind::done) {
        line["device_index"] = outcome.device->index;
        line["samples_read"] = outcome.report.samples_read;
        line["samples_missing"] = outcome.report.samples_missing;
        line["warnings"] = outcome.report.warnings;
    }
    unwritten_.append(dumped(line)).push_back('\n');
}

void RunLog::flush() {
    if (unwritten_.empty()) return;
    const std::string text = (ends_in_mid_line(descriptor_) ? "\n" : "") + std::exchange(unwritten_, {});
    for (std::string_view left = text; !left.empty();) {
        const ssize_t written = write(descriptor_, left.data(), left.size());
        if (written < 0) fail("{}: cannot write it: {}", path_, std::generic_category().message(errno));
        left.remove_prefix(written);
    }
}

std::string json_text(const std::string& text) {
    return dumped(text);
}

}  // namespace skymill
