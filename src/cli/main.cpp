#include <CLI/CLI.hpp>

#include <csignal>

#include "cli/command.h"
#include "compute/driver_crash.h"
#include "core/version.h"
#include "io/hdf5.h"
#include "io/read/probe_process.h"

namespace skymill {
namespace {

void declare(CLI::App& app, const Option& option, Arguments& arguments) {
    const std::string key = option.names.substr(option.names.rfind(',') + 1);
    if (option.kind == Option::flag) {
        app.add_flag_callback(
            option.names, [&arguments, key] { arguments.given[key] = {"true"}; }, option.help);
        return;
    }
    const auto keep = [&arguments, key](const CLI::results_t& words) {
        arguments.given[key] = words;
        return true;
    };
    CLI::Option* declared = app.add_option(option.names, CLI::callback_t(keep), option.help);
    declared->type_name(option.placeholder)->required(option.required);
    if (option.kind != Option::values) return;
    declared->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    if (declared->get_positional()) declared->expected(1, -1)->allow_extra_args();
}

int dispatch(int count, char** words) {
    CLI::App app("Radio-telescope pipelines on any GPU.", "skymill");
    app.set_version_flag("--version", std::string("skymill ") + program_version());
    app.require_subcommand(0, 1);
    const std::vector<Command> commands = all_commands();
    Arguments arguments;
    for (const Command& command : commands) {
        CLI::App* subcommand = app.add_subcommand(command.name, command.summary);
        for (const Option& option : command.options) declare(*subcommand, option, arguments);
    }
    try {
        app.parse(count, words);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? exit_done : exit_wrong_usage;
    }
    for (const Command& command : commands) {
        if (!app.got_subcommand(command.name)) continue;
        hdf5::require_thread_safety();
        const ProbeProcess probe;
        return command.run(arguments);
    }
    say(app.help());
    return exit_wrong_usage;
}

}  // namespace
}  // namespace skymill

int main(int count, char** words) {
    using namespace skymill;
    // A closed pipe or a file-size limit then fails the write, with a message, where it would kill the process.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    report_driver_crashes(print_crash);
    try {
        return dispatch(count, words);
    } catch (const std::exception& error) {
        say(std::string("error: ") + error.what());
        return status_of_error(error);
    }
}
