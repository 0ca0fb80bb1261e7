#pragma once

#include <exception>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace skymill {

enum ExitStatus { exit_done = 0, exit_some_failed = 1, exit_wrong_usage = 2, exit_no_device = 3 };

/// An option ("-o,--output") or a positional argument ("FILE") of a subcommand.
struct Option {
    enum Kind { flag, value, values };

    std::string names;
    Kind kind = value;
    std::string placeholder;  ///< "DIR"
    std::string help;
    bool required = false;
};

/// What the user gave, by each option's last name ("--output", "FILE").
struct Arguments {
    std::map<std::string, std::vector<std::string>> given;

    bool has(const std::string& name) const { return given.count(name) > 0; }
    std::string text(const std::string& name, const std::string& otherwise = "") const {
        return has(name) ? given.at(name).back() : otherwise;
    }
    std::vector<std::string> list(const std::string& name) const {
        return has(name) ? given.at(name) : std::vector<std::string>{};
    }
};

/// A subcommand. `run` returns the exit status; an Error that it throws is printed and gives the status of its kind.
struct Command {
    std::string name;
    std::string summary;
    std::vector<Option> options;
    std::function<int(const Arguments&)> run;
};

std::vector<Command> all_commands();

ExitStatus status_of_error(const std::exception& error);

/// One line on standard error, with control codes made harmless.
void say(std::string_view message);

}  // namespace skymill
