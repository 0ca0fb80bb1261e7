#include <filesystem>

#include "batch/inputs.h"
#include "batch/run_log.h"
#include "cli/reporting.h"
#include "core/text.h"
#include "io/read/recognise.h"

namespace skymill {
namespace {

/// Results are often written beside their recordings, which are then no fault.
bool is_sound_recording(const std::string& path) {
    if (recognise(path) != FileKind::recording) return false;
    try {
        return open_recording(path) != nullptr;
    } catch (const Error&) {
        return false;
    }
}

/// The inputs of a report, each once however often it is named or logged.
class ReportInputs {
public:
    explicit ReportInputs(const std::vector<std::string>& paths) {
        const std::vector<FoundFile> files = find_files(paths).files;
        for (const FoundFile& found : files) {
            if (is_log(found)) add_log(found.file.path);
        }
        for (const FoundFile& found : files) {
            if (!is_log(found)) add_file(found);
        }
    }

    std::vector<report::Input> inputs;
    std::vector<std::string> passed_over;

private:
    static bool is_log(const FoundFile& found) {
        return found.file.bytes > 0 && !found.file.is_pipe && !found.file.is_folder &&
               is_log_name(std::filesystem::path(found.file.path).filename().string());
    }

    static std::string key_of(const std::string& path) {
        return std::filesystem::absolute(path).lexically_normal().string();
    }

    Count place_of(const std::string& result) {
        const auto [found, is_new] = places_.emplace(key_of(result), std::ssize(inputs));
        if (is_new) inputs.push_back({result});
        return found->second;
    }

    /// The latest line about a result counts. Until its file turns up, one that was done is lost.
    void add_log(const std::string& path) {
        const std::string folder = path.substr(0, path.rfind('/') + 1);
        const auto take = [&](const LogEntry& line) {
            const Count place = place_of(folder + line.result);
            if (line.time < logged_at_[place]) return;
            logged_at_[place] = line.time;
            const bool done = line.outcome == "done" || line.outcome == "skipped";
            inputs[place] = {folder + line.result, line.recording, done ? "lost" : line.outcome,
                             done ? "its result, " + line.result + ", is gone" : line.reason};
        };
        try {
            if (const Count damaged = read_log(path, take); damaged > 0)
                say(fmt::format("warning: {}: passed over {} damaged lines", path, damaged));
        } catch (const Error& error) {
            inputs.push_back({path, "", "unreadable", error.what()});
        }
    }

    void add_file(const FoundFile& found) {
        const std::string& path = found.file.path;
        if (!found.fault.empty() || (found.named && found.file.is_pipe)) {
            inputs.push_back({path, "", "unreadable",
                              found.fault.empty() ? path + ": a result cannot be read from a pipe" : found.fault});
            return;
        }
        const bool expected = found.named || places_.contains(key_of(path));
        const bool is_hdf5 = lower_case(path).ends_with(".h5") || lower_case(path).ends_with(".hdf5");
        if (found.file.is_pipe || (!expected && (!is_hdf5 || is_sound_recording(path)))) {
            passed_over.push_back(path);
            return;
        }
        // Whatever is under the name of a run that failed is older, and is shown only if it is asked for by name.
        report::Input& input = inputs[place_of(path)];
        if (input.outcome == "lost" || found.named) input = {path, input.recording};
    }

    std::map<std::string, Count> places_;
    std::map<Count, std::string> logged_at_;
};

int make_report(const Arguments& arguments) {
    std::string page = arguments.text("--output", "report.html");
    if (page.empty()) throw UsageError("-o is empty; name the page, as in -o report.html");
    if (page.ends_with('/') || describe_file(page).is_folder) page = path_in(page, "report.html");
    if (!lower_case(page).ends_with(".html") && !lower_case(page).ends_with(".htm")) {
        fail<UsageError>("-o {}: the page's name must end in .html; for PNG, SVG or PDF, add --plots DIR", page);
    }
    report::Options options = report_options(arguments, page);
    const std::vector<std::string> paths = arguments.list("RESULT");
    if (std::ranges::count(paths, "") > 0) throw UsageError("the name of a result is empty");
    ReportInputs found(paths);
    if (found.inputs.empty())
        fail<UsageError>("there is no result in {}; name the folder that `run -o` was given", joined(paths));
    options.passed_over = std::move(found.passed_over);
    return write_and_announce(found.inputs, options);
}

}  // namespace

Command report_command() {
    return {"report", "Show results as one page of plots and tables",
            with_report_options({{"RESULT", Option::values, "PATH", "Results, stacks, or folders of them", true},
                                 {"-o,--output", Option::value, "FILE", "The page (default: report.html)"}}),
            make_report};
}

}  // namespace skymill
