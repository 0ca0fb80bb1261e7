#include "pipeline/pipeline.h"

#include <filesystem>
#include <set>

#include "core/file.h"
#include "core/text.h"
#include "pipeline/substitution.h"
#include "pipeline/wire.h"
#include "pipeline/yaml.h"

namespace skymill {
namespace {

constexpr std::size_t most_stages = 256;

const Setting& section(const Setting& map, std::string_view key) {
    static const Setting absent;
    const Setting* found = map.find(key);
    return found != nullptr ? *found : absent;
}

Setting scalar(std::string key, std::string text) {
    return {.kind = Setting::Kind::scalar, .text = std::move(text), .key = std::move(key)};
}

Reference parse_reference(const Setting& value, const std::vector<std::string>& ids) {
    const std::string& text = value.scalar();
    const auto dot = text.find('.');
    Reference reference{text.substr(0, dot), dot == std::string::npos ? "" : text.substr(dot + 1), value.place};
    if (std::ranges::find(ids, reference.stage) == ids.end()) {
        value.reject(fmt::format("there is no stage '{}'; {}", reference.stage, suggestion(reference.stage, ids)));
    }
    return reference;
}

const StageType& parse_use(const Setting& stage) {
    const Setting* use = stage.find("use");
    if (use == nullptr) stage.reject("the stage has no 'use: NAME'; 'skymill stages' lists the names");
    if (const StageType* type = find_stage_type(use->scalar())) return *type;
    std::vector<std::string> names;
    for (const StageType& type : stage_types()) names.push_back(type.name);
    use->reject(fmt::format("there is no kind of stage named '{}'; {}", use->text, suggestion(use->text, names)));
}

Pipeline::Stage parse_stage(const Setting& entry, const std::string& previous, const std::vector<std::string>& ids) {
    const StageType& type = parse_use(entry);
    std::vector<std::string> keys{"id", "use", "from"};
    for (const Parameter& parameter : type.parameters) keys.push_back(parameter.name);
    entry.map(keys);

    Pipeline::Stage stage{stage_id(entry), &type, {}, Parameters(type.parameters, entry), entry.place};
    for (const Setting& item : section(entry, "from").list()) stage.from.push_back(parse_reference(item, ids));
    if (stage.from.empty()) stage.from.push_back({previous, "", entry.place});
    if (stage.from.size() < type.least_inputs || stage.from.size() > type.most_inputs) {
        const auto most = type.most_inputs > type.least_inputs ? fmt::format(" to {}", type.most_inputs) : "";
        entry.reject(
            fmt::format("'{}' takes {}{} in 'from', not {}", type.name, type.least_inputs, most, stage.from.size()));
    }
    return stage;
}

std::vector<Pipeline::Stage> in_dependency_order(std::vector<Pipeline::Stage> waiting) {
    std::vector<Pipeline::Stage> ordered;
    std::set<std::string> placed{"input"};
    const auto is_placed = [&](const Reference& input) { return placed.contains(input.stage); };
    while (!waiting.empty()) {
        const auto ready = std::ranges::find_if(
            waiting, [&](const auto& stage) { return std::ranges::all_of(stage.from, is_placed); });
        if (ready == waiting.end()) break;
        placed.insert(ready->id);
        ordered.push_back(std::move(*ready));
        waiting.erase(ready);
    }
    if (waiting.empty()) return ordered;

    std::vector<std::string> path;
    auto stage = waiting.begin();
    while (std::ranges::find(path, stage->id) == path.end()) {
        path.push_back(stage->id);
        stage =
            std::ranges::find(waiting, std::ranges::find_if_not(stage->from, is_placed)->stage, &Pipeline::Stage::id);
    }
    path.erase(path.begin(), std::ranges::find(path, stage->id));
    fail<PipelineError>("{}: the stages form a cycle ({} reads {}); change a 'from'", stage->place,
                        joined(path, " reads "), stage->id);
}

/// "input", then each stage's id.
std::vector<std::string> parse_ids(const Setting& document) {
    const Setting& stages = section(document, "stages");
    if (stages.kind != Setting::Kind::list || stages.items.empty()) {
        (stages.given() ? stages : document)
            .reject("a pipeline needs 'stages:', a list with a '- {use: NAME}' for each");
    }
    if (stages.items.size() > most_stages) stages.reject(fmt::format("more than the limit of {} stages", most_stages));
    std::vector<std::string> ids{"input"};
    for (const Setting& entry : stages.items) {
        const std::string id = stage_id(entry);
        parse_use(entry);
        check_name(id, entry.place);
        if (std::ranges::find(ids, id) != ids.end())
            entry.reject(fmt::format("the id '{}' is taken; give the stage another", id));
        ids.push_back(id);
    }
    return ids;
}

InputOptions parse_input(const Setting& input) {
    InputOptions options;
    for (const Setting& option : input.map()) {
        if (!option.given()) continue;
        std::vector<std::string> words;
        for (const Setting& item : option.list()) words.push_back(item.scalar());
        options[option.key] = joined(words, ",");
        try {
            check_input_option(option.key, options[option.key]);
        } catch (const UsageError& error) {
            fail<PipelineError>("{}: {}", option.place, error.what());
        }
    }
    return options;
}

void parse_outputs(const Setting& outputs, const std::vector<std::string>& ids, Pipeline& pipeline) {
    for (const Setting& item : outputs.list()) {
        if (!item.is_map()) pipeline.outputs.push_back({"", parse_reference(item, ids)});
        for (const Setting& renamed : item.is_map() ? item.items : std::vector<Setting>{}) {
            check_name(renamed.key, renamed.place);
            pipeline.outputs.push_back({renamed.key, parse_reference(renamed, ids)});
        }
    }
}

void parse_export(const Setting& entry, const std::vector<std::string>& ids, Pipeline& pipeline) {
    entry.map({"from", "format", "to"});
    if (entry.find("from") == nullptr || entry.find("format") == nullptr)
        entry.reject("an export needs 'from' and 'format'");
    const Setting& from = *entry.find("from");
    const Parameters formats({{.name = "format", .kind = Parameter::Kind::names}}, entry);
    if (formats.names("format").empty()) return;

    std::string name = from.scalar();
    std::ranges::replace(name, '.', '_');
    if (std::ranges::find(pipeline.outputs, name, &Pipeline::Output::label) == pipeline.outputs.end()) {
        pipeline.outputs.push_back({name, parse_reference(from, ids), false});
    }
    const Setting& to = section(entry, "to");
    for (const std::string& format : formats.names("format"))
        pipeline.exports.push_back({name, format, to.given() ? to.scalar() : ""});
}

std::string resolved_text(const Setting& document, const Pipeline& pipeline, const std::string& last_stage) {
    std::string text = "name: " + to_yaml(scalar("", pipeline.name)) + "\n";
    if (!pipeline.input.empty()) text += "input: " + to_yaml(section(document, "input")) + "\n";
    text += "stages:\n";
    for (const auto& stage : pipeline.stages) {
        Setting from{.kind = Setting::Kind::list, .key = "from"};
        for (const Reference& input : stage.from) from.items.push_back(scalar("", input.text()));
        Setting entry{.kind = Setting::Kind::map,
                      .items = {scalar("id", stage.id), scalar("use", stage.type->name), from}};
        std::ranges::copy_if(stage.parameters.settings(), std::back_inserter(entry.items), &Setting::given);
        text += "  - " + to_yaml(entry) + "\n";
    }
    const Setting& outputs = section(document, "outputs");
    text += "outputs: " + to_yaml(outputs.given() ? outputs : scalar("", last_stage)) + "\n";
    if (!pipeline.exports.empty()) text += "exports: " + to_yaml(section(document, "exports")) + "\n";
    return text;
}

std::string fingerprint_of(const Pipeline& pipeline) {
    std::string text = pipeline.resolved_text;
    for (const auto& stage : pipeline.stages) {
        if (!stage.type->files) continue;
        for (const std::string& path : stage.type->files(stage.parameters, pipeline.folder)) {
            try {
                text += fingerprint(read_text_file(path));
            } catch (const Error& error) {
                fail<PipelineError>("{}: stage '{}': {}", stage.place, stage.id, error.what());
            }
        }
    }
    return fingerprint(text);
}

}  // namespace

void check_name(const std::string& name, const std::string& place) {
    const auto allowed = [](unsigned char letter) {
        return letter >= 0x80 || std::isalnum(letter) != 0 || letter == '_' || letter == '-';
    };
    if (name.empty() || name.size() > 100 || !std::ranges::all_of(name, allowed)) {
        fail<PipelineError>("{}: '{}' cannot be a name; use up to 100 letters, digits, '_' and '-'", place, name);
    }
}

Pipeline parse_pipeline(const std::string& text, const std::string& path, const std::vector<std::string>& sets) {
    Setting document = parse_yaml(text, path);
    if (!document.is_map()) document.reject("this is not a pipeline: it must be a YAML map with 'stages:'");
    document.map({"name", "params", "input", "stages", "outputs", "exports"});
    substitute(document, sets);

    Pipeline pipeline;
    const std::filesystem::path file(path);
    const Setting& name = section(document, "name");
    pipeline.name = name.given() ? name.scalar() : file.stem().string();
    if (pipeline.name.empty() || pipeline.name.find('/') != std::string::npos ||
        printable(pipeline.name) != pipeline.name) {
        name.reject("it becomes part of a file's name, so it must not be empty or hold a '/' or a control code");
    }
    pipeline.folder = file.has_parent_path() ? file.parent_path() : ".";
    pipeline.input = parse_input(section(document, "input"));

    const std::vector<std::string> ids = parse_ids(document);
    for (const Setting& entry : section(document, "stages").items) {
        pipeline.stages.push_back(parse_stage(entry, ids[pipeline.stages.size()], ids));
    }
    const Setting& outputs = section(document, "outputs");
    if (!outputs.given()) pipeline.outputs.push_back({"", {ids.back(), "", pipeline.stages.back().place}});
    pipeline.stages = in_dependency_order(std::move(pipeline.stages));
    parse_outputs(outputs, ids, pipeline);
    for (const Setting& entry : section(document, "exports").list()) parse_export(entry, ids, pipeline);
    if (pipeline.outputs.empty()) outputs.reject("nothing would be written; name a stage");

    pipeline.resolved_text = resolved_text(document, pipeline, ids.back());
    pipeline.fingerprint = fingerprint_of(pipeline);
    check_wiring(pipeline);
    return pipeline;
}

std::vector<std::string> shipped_pipeline_names() {
    std::vector<std::string> names;
    for (const EmbeddedFile& file : shipped_pipelines()) names.emplace_back(file.name.substr(0, file.name.rfind('.')));
    return names;
}

std::optional<std::string> shipped_pipeline_text(const std::string& name) {
    for (const EmbeddedFile& file : shipped_pipelines()) {
        if (file.name == name + ".yaml") return std::string(file.text);
    }
    return std::nullopt;
}

Pipeline load_pipeline(const std::string& name, const std::vector<std::string>& sets) {
    if (const auto shipped = shipped_pipeline_text(name)) return parse_pipeline(*shipped, name + ".yaml", sets);
    std::string text;
    try {
        text = read_text_file(name, largest_yaml_bytes);
    } catch (const Error& error) {
        fail<UsageError>("{}. Nor is it a shipped pipeline; {}", error.what(),
                         suggestion(name, shipped_pipeline_names()));
    }
    return parse_pipeline(text, name, sets);
}

}  // namespace skymill
