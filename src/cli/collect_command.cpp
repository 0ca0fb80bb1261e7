#include "batch/collection.h"
#include "batch/inputs.h"
#include "cli/command.h"
#include "core/text.h"
#include "io/result/pending_file.h"

namespace skymill {
namespace {

void write_collection(const Collection& collection, const std::string& path) {
    if (path == "-") {
        const File output = File::standard_output();
        collection.write_csv([&](std::string_view text) { output.write(text); });
        return;
    }
    PendingFile output(path);
    collection.write_csv([&](std::string_view text) { output.file().write(text); });
    output.publish();
}

int collect_results(const Arguments& arguments) {
    const std::string path = arguments.text("--output", "-");
    refuse_to_replace_data(path, "-o");
    const Collection collection(arguments.text("DIR"), arguments.list("--table"));
    write_collection(collection, path);

    for (const std::string& warning : collection.warnings()) say("warning: " + warning);
    std::map<std::string, Count> outcomes{{"done", 0}};
    Count candidates = 0;
    for (const auto& [result, entry] : collection.entries()) {
        const LogEntry& last = entry.last;
        ++outcomes[last.outcome];
        candidates += entry.candidates;
        if (last.outcome != "done") say(last.outcome + ": " + (last.reason.empty() ? last.recording : last.reason));
    }
    std::string summary;
    for (const auto& [outcome, count] : outcomes) summary += fmt::format("{} {}, ", count, outcome);
    say(fmt::format("{}{}{}", summary, how_many(candidates, "candidate"), path == "-" ? "" : ": see " + path));
    return exit_done;
}

}  // namespace

Command collect_command() {
    return {"collect",
            "Merge the outcomes and candidates under a folder of results into CSV",
            {{"DIR", Option::value, "DIR", "The output folder of one or many runs", true},
             {"-o,--output", Option::value, "FILE", "The CSV file (default: standard output)"},
             {"--table", Option::values, "NAME",
              "Take this table of each result, such as events, in place of the candidates"}},
            collect_results};
}

}  // namespace skymill
