#include "stages/setting.h"

#include "core/text.h"

namespace skymill {

const Setting* Setting::find(std::string_view name) const {
    const auto found = std::ranges::find(items, name, &Setting::key);
    return is_map() && found != items.end() ? &*found : nullptr;
}

const std::string& Setting::scalar() const {
    if (kind != Kind::scalar) reject(given() ? "expected one value, not a list or a map" : "a value is missing");
    return text;
}

std::vector<Setting> Setting::list() const {
    if (is_map()) reject("expected a list such as [a, b], not a map");
    if (kind == Kind::scalar) return {*this};
    std::vector<Setting> named = items;
    for (Setting& item : named) item.key = key;
    return named;
}

const std::vector<Setting>& Setting::map(const std::vector<std::string>& known) const {
    if (given() && !is_map()) reject("expected a map such as {key: value}, with a space after each colon");
    for (const Setting& item : items) {
        if (known.empty() || std::ranges::find(known, item.key) != known.end()) continue;
        // In {length: 1,5} and {length:5}, YAML sees a key with no value.
        const char* hint = item.given() ? "" : " (write a space after each colon, and no comma within a number)";
        fail<PipelineError>("{}: unknown key '{}'{}; {}", item.place, item.key, hint, suggestion(item.key, known));
    }
    return items;
}

void Setting::reject(std::string_view reason) const {
    fail<PipelineError>("{}: {}{}{}", place, key, key.empty() ? "" : ": ", reason);
}

}  // namespace skymill
