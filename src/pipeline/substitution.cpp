#include "pipeline/substitution.h"

#include <algorithm>

#include "core/text.h"
#include "pipeline/yaml.h"

namespace skymill {
namespace {

/// The value of `key` in `map`, which is added, with no value, if it is not there.
Setting& entry(Setting& map, const std::string& key) {
    map.map();
    map.kind = Setting::Kind::map;
    const auto found = std::ranges::find(map.items, key, &Setting::key);
    return found != map.items.end() ? *found : map.items.emplace_back(Setting{.key = key, .place = map.place});
}

std::vector<std::string> keys_of(const Setting& map) {
    std::vector<std::string> keys;
    for (const Setting& item : map.map()) keys.push_back(item.key);
    return keys;
}

Setting& target_of(Setting& document, const std::string& name, const std::string& place) {
    const auto dot = name.find('.');
    if (dot == std::string::npos) {
        Setting& params = entry(document, "params");
        if (params.find(name) == nullptr) {
            fail<PipelineError>("{}: the pipeline has no parameter '{}' (a stage's own is set as STAGE.key); {}", place,
                                name, suggestion(name, keys_of(params)));
        }
        return entry(params, name);
    }
    const std::string owner = name.substr(0, dot);
    if (owner == "input") return entry(entry(document, "input"), name.substr(dot + 1));
    std::vector<std::string> ids{"input"};
    for (Setting& stage : entry(document, "stages").items) {
        ids.push_back(stage_id(stage));
        if (ids.back() == owner) return entry(stage, name.substr(dot + 1));
    }
    fail<PipelineError>("{}: the pipeline has no stage '{}'; {}", place, owner, suggestion(owner, ids));
}

void apply_set(Setting& document, const std::string& set) {
    const std::string place = "--set " + set;
    const auto equals = set.find('=');
    if (equals == std::string::npos) fail<PipelineError>("{}: write it as NAME=VALUE", place);
    const std::string text(trimmed(std::string_view(set).substr(equals + 1)));
    Setting value{.kind = text.empty() ? Setting::Kind::none : Setting::Kind::scalar, .text = text, .place = place};
    if (text.starts_with('[') || text.starts_with('{')) value = parse_yaml(text, place, false);
    Setting& target = target_of(document, std::string(trimmed(std::string_view(set).substr(0, equals))), place);
    value.key = target.key;
    target = std::move(value);
}

Count size_of(const Setting& value) {
    Count size = static_cast<Count>(sizeof value + value.text.size());
    for (const Setting& item : value.items) size += size_of(item);
    return size;
}

void replace_parameters(Setting& value, const Setting& params, Count& allowance) {
    for (Setting& item : value.items) replace_parameters(item, params, allowance);
    if (!value.text.starts_with('$')) return;
    const std::string name = value.text.substr(1);
    const Setting* parameter = params.find(name);
    if (parameter == nullptr) {
        value.reject(fmt::format("'params' has no '{}'; {}", name, suggestion(name, keys_of(params))));
    }
    allowance -= size_of(*parameter);
    if (allowance < 0) value.reject("the parameters are used too often for their size");
    std::string key = std::move(value.key);
    value = *parameter;
    value.key = std::move(key);
    value.parameter = name;
}

}  // namespace

std::string stage_id(const Setting& stage) {
    stage.map();
    const Setting* id = stage.find("id") != nullptr ? stage.find("id") : stage.find("use");
    return id != nullptr ? id->scalar() : "";
}

void substitute(Setting& document, const std::vector<std::string>& sets) {
    for (const std::string& set : sets) apply_set(document, set);
    const Setting params = entry(document, "params");
    params.map();
    Count allowance = 32 * largest_yaml_bytes;
    for (Setting& item : document.items) {
        if (item.key != "params") replace_parameters(item, params, allowance);
    }
}

}  // namespace skymill
