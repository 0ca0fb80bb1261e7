#pragma once

#include <string>
#include <vector>

#include "core/error.h"

namespace skymill {

/// A wrong pipeline, with a message that already starts with the file and line.
class PipelineError : public UsageError {
public:
    using UsageError::UsageError;
};

/// A value from a pipeline file or from `--set`: text, a list or a map, with where it was written.
struct Setting {
    enum class Kind { none, scalar, list, map };

    Kind kind = Kind::none;
    std::string text;
    /// A list's items, or a map's values in the order written.
    std::vector<Setting> items;
    /// Its key, where it is a value of a map.
    std::string key;
    /// "my.yaml:7" or "--set window=5s"
    std::string place;
    /// The pipeline parameter that it came from, if any.
    std::string parameter;

    bool given() const { return kind != Kind::none; }
    bool is_map() const { return kind == Kind::map; }
    /// Null if this is no map or lacks the key.
    const Setting* find(std::string_view name) const;

    // These throw PipelineError where the value has another form.
    const std::string& scalar() const;
    /// A list's items; one value alone counts as a list of it, and none as an empty list.
    std::vector<Setting> list() const;
    /// A map's values. Keys must be among `known`, unless that is empty.
    const std::vector<Setting>& map(const std::vector<std::string>& known = {}) const;

    /// `parse(scalar())`, with the place added to any UsageError. See core/quantity.h.
    template <typename Parse>
    auto as(Parse parse) const {
        const std::string& value = scalar();
        try {
            return parse(value);
        } catch (const UsageError& error) {
            reject(error.what());
        }
    }

    [[noreturn]] void reject(std::string_view reason) const;
};

}  // namespace skymill
