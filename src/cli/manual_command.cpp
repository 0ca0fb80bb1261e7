#include "cli/command.h"
#include "core/file.h"
#include "core/text.h"
#include "core/version.h"
#include "pipeline/pipeline.h"

namespace skymill {
namespace {

std::string roff(std::string_view text) {
    std::string escaped = "\\&";
    for (const char letter : text) escaped += letter == '-' ? "\\-" : letter == '\\' ? "\\e" : std::string(1, letter);
    return escaped;
}

std::string man_page() {
    std::string page = fmt::format(".TH SKYMILL 1 \"\" \"skymill {}\"\n", program_version());
    page += R"(.SH NAME
skymill \- radio-telescope pipelines on any GPU
.SH SYNOPSIS
.B skymill
.I COMMAND
.RI [ ARGUMENT ...]
.SH DESCRIPTION
skymill streams recordings through a pipeline of OpenCL stages, and writes one HDF5 result for each.
Progress and messages go to standard error.
.SH COMMANDS
)";
    for (const Command& command : all_commands()) {
        page += fmt::format(".SS {}\n{}.\n", roff(command.name), roff(command.summary));
        for (const Option& option : command.options) {
            const std::string value = option.names.starts_with('-') ? option.placeholder : "";
            page += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(option.names), roff(value), roff(option.help));
        }
    }
    return page + R"(.SH ENVIRONMENT
.TP
.B SKYMILL_DEVICE
The device to take where \-\-device is not given.
.TP
.B SKYMILL_CACHE_DIR
Where compiled programs are kept (default ~/.cache/skymill), or "off".
.SH EXIT STATUS
0: all done. 1: some recording failed, and the rest were done. 2: wrong usage or pipeline. 3: no usable device.
.SH SEE ALSO
The manual in share/doc/skymill, and the sample, examples and pipelines in share/skymill.
)";
}

/// The words that may follow `command`, beside options and file names.
std::vector<std::string> first_words(const Command& command) {
    if (!command.options.empty() && command.options[0].names == "PIPELINE") return shipped_pipeline_names();
    std::vector<std::string> words;
    if (command.name == "stages") {
        for (const StageType& type : stage_types()) words.push_back(type.name);
    }
    return words;
}

std::string bash_completion() {
    std::vector<std::string> commands;
    std::string cases;
    for (const Command& command : all_commands()) {
        commands.push_back(command.name);
        std::string options = "--help";
        for (const Option& option : command.options) {
            if (option.names.starts_with('-')) options += ' ' + option.names.substr(option.names.rfind(',') + 1);
        }
        cases += fmt::format("        {}) options='{}' words='{}' ;;\n", command.name, options,
                             joined(first_words(command), " "));
    }
    return fmt::format(R"script(_skymill() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} options='--help --version' words=''
    case ${{COMP_WORDS[1]}} in
{}    esac
    ((COMP_CWORD == 1)) && words='{}'
    ((COMP_CWORD > 2)) && words=''
    [[ $word == -* ]] && words=$options
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _skymill skymill
)script",
                       cases, joined(commands, " "));
}

int run_manual(const Arguments& arguments) {
    const std::string kind = arguments.text("KIND");
    if (kind != "man" && kind != "bash")
        fail<UsageError>("'{}' is not known; {}", kind, suggestion(kind, {"man", "bash"}));
    File::standard_output().write(kind == "man" ? man_page() : bash_completion());
    return exit_done;
}

}  // namespace

Command manual_command() {
    return {"manual",
            "Print the man page or the bash completion",
            {{"KIND", Option::value, "KIND", "man or bash", true}},
            run_manual};
}

}  // namespace skymill
