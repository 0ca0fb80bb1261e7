#pragma once

#include <limits>

#include "core/axis.h"
#include "stages/setting.h"

namespace skymill {

/// One parameter of a stage. Checking, `skymill stages` and the reference page all come from this.
struct Parameter {
    enum class Kind {
        integer,
        number,  ///< In `unit`; a user may give any unit of the same dimension.
        boolean,
        choice,  ///< One of `choices`.
        text,
        length,     ///< A count of samples, a span with a unit, or `all`.
        step,       ///< A length, or a percentage of the window.
        names,      ///< A list of words; of `choices`, if there are any.
        structure,  ///< Any YAML value. The stage checks it.
    };

    std::string name;
    Kind kind = Kind::number;
    /// As a user would write it, with commas between names. Empty where the parameter is optional or required.
    std::string default_text;
    std::string help;
    std::string unit;
    std::vector<std::string> choices;
    double least = -std::numeric_limits<double>::infinity();
    double most = std::numeric_limits<double>::infinity();
    bool required = false;
};

/// A stage's parameters as set, checked against their declarations and completed with the defaults.
class Parameters {
public:
    Parameters() = default;
    /// `given` is a map. Throws PipelineError.
    Parameters(std::vector<Parameter> declared, const Setting& given);

    /// Whether it has a value, by default or not.
    bool has(std::string_view name) const { return setting(name).given(); }
    const Setting& setting(std::string_view name) const;
    const std::vector<Setting>& settings() const { return values_; }

    Count integer(std::string_view name) const;
    double number(std::string_view name) const;
    bool boolean(std::string_view name) const;
    /// For text and choices.
    const std::string& text(std::string_view name) const { return setting(name).scalar(); }
    std::vector<std::string> names(std::string_view name) const;

    /// A length or step as indices of `axis`, rounded to the nearest. A percentage is of `window`. Throws Error where
    /// it comes to less than one index, or the axis has no coordinates in that unit.
    Count samples(std::string_view name, const Axis& axis, Count window = 0) const;
    /// As `samples`, and throws LeftOut, naming a value that works, if it is longer than the axis.
    Count window(std::string_view name, const Axis& axis) const;
    bool is_all(std::string_view name) const;

private:
    std::size_t position(std::string_view name) const;
    void check(const Parameter& parameter) const;

    std::vector<Parameter> declared_;
    std::vector<Setting> values_;
};

}  // namespace skymill
