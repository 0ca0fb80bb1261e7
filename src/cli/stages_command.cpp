#include <cmath>

#include "cli/command.h"
#include "core/file.h"
#include "core/text.h"
#include "findings/text_table.h"
#include "pipeline/pipeline.h"

namespace skymill {
namespace {

std::string value_kind(const Parameter& parameter) {
    using enum Parameter::Kind;
    static const std::map<Parameter::Kind, std::string> words{
        {integer, "integer"},     {number, "number"}, {boolean, "true or false"},
        {text, "text"},           {length, "length"}, {step, "length or percentage"},
        {names, "list of names"}, {structure, "YAML"}};
    if (parameter.kind == choice) return joined(parameter.choices);
    std::string kind = words.at(parameter.kind);
    if (!parameter.choices.empty()) kind += ": " + joined(parameter.choices);
    if (!parameter.unit.empty()) kind += " in " + parameter.unit;
    if (std::isfinite(parameter.least)) kind += fmt::format(", from {:.10g}", parameter.least);
    if (std::isfinite(parameter.most))
        kind += fmt::format("{} to {:.10g}", std::isfinite(parameter.least) ? "" : ", up", parameter.most);
    return kind;
}

std::string default_of(const Parameter& parameter) {
    return parameter.required ? "required" : parameter.default_text;
}

std::string stage_as_text(const StageType& type) {
    std::string text = fmt::format("{}: {}\n", type.name, type.summary);
    for (const Parameter& parameter : type.parameters) {
        const std::string value = default_of(parameter);
        text += fmt::format("\n  {} ({}{})\n      {}\n", parameter.name, value_kind(parameter),
                            value.empty()        ? ""
                            : parameter.required ? "; required"
                                                 : "; default " + value,
                            parameter.help);
    }
    return text;
}

std::string stage_as_markdown(const StageType& type) {
    std::string text = fmt::format("\n## {}\n\n{}\n", type.name, type.summary);
    if (!type.parameters.empty()) text += "\n| Parameter | Value | Default | Meaning |\n|---|---|---|---|\n";
    for (const Parameter& parameter : type.parameters) {
        text += fmt::format("| `{}` | {} | {} | {} |\n", parameter.name, value_kind(parameter), default_of(parameter),
                            parameter.help);
    }
    return text;
}

std::string stage_reference() {
    std::string text =
        "# Stages\n\nThis page is the output of `skymill stages --markdown`. A length is a count of samples, a span "
        "with "
        "a unit such as `10 s`, or `all`. [Pipeline files](pipelines.md) says how stages are joined.\n";
    for (const StageType& type : stage_types()) text += stage_as_markdown(type);
    return text;
}

std::string shipped_text(const std::string& name) {
    if (auto text = shipped_pipeline_text(name)) return *text;
    fail<UsageError>("there is no shipped pipeline '{}'; {}", name, suggestion(name, shipped_pipeline_names()));
}

std::string stage_overview() {
    std::vector<std::vector<std::string>> stages;
    for (const StageType& type : stage_types())
        stages.push_back({type.name, type.summary.substr(0, type.summary.find(". "))});
    std::vector<std::vector<std::string>> pipelines;
    for (const std::string& name : shipped_pipeline_names()) {
        // Its first line is a comment that says what it is for.
        const std::string text = shipped_text(name);
        pipelines.push_back({name, text.substr(2, text.find('\n') - 2)});
    }
    return fmt::format(
        "Stages ('skymill stages NAME' gives the parameters):\n{}\nShipped pipelines ('skymill stages --pipeline NAME' "
        "prints one):\n{}",
        text_table(stages, 2), text_table(pipelines, 2));
}

std::string one_stage(const std::string& name) {
    if (const StageType* type = find_stage_type(name)) return stage_as_text(*type);
    std::vector<std::string> names;
    for (const StageType& type : stage_types()) names.push_back(type.name);
    fail<UsageError>("there is no stage '{}'; {}", name, suggestion(name, names));
}

int run_stages(const Arguments& arguments) {
    File::standard_output().write(arguments.has("--markdown")   ? stage_reference()
                                  : arguments.has("--pipeline") ? shipped_text(arguments.text("--pipeline"))
                                  : arguments.has("NAME")       ? one_stage(arguments.text("NAME"))
                                                                : stage_overview());
    return exit_done;
}

}  // namespace

Command stages_command() {
    return {"stages",
            "List the stages and shipped pipelines, or one stage's parameters",
            {{"NAME", Option::value, "STAGE", "The stage to describe"},
             {"--pipeline", Option::value, "NAME", "Print a shipped pipeline, to start your own from"},
             {"--markdown", Option::flag, "", "Print the reference of all stages"}},
            run_stages};
}

}  // namespace skymill
