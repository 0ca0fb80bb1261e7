#pragma once

#include "io/keep/name_lock.h"
#include "stack/days.h"
#include "stack/setup.h"

namespace skymill {

/// The whitened spectra of many days, summed for each beam. Only `days` grows with their number.
struct Stack {
    /// Unset while there are no days.
    SpectraSetup setup;
    std::vector<Day> days;
    /// [beam][entry]: the weighted mean, which is 1 for noise; NaN where no day has a value.
    std::vector<double> spectra;
    /// [beam][block]: the variance of that mean, from the scatter measured on each day.
    std::vector<double> variances;
    /// How it was last searched: each option by its name, such as "period_min", with its value as it would be typed.
    std::map<std::string, std::string> search_options;

    /// Over the days that are used in a beam.
    struct Totals {
        Count days = 0;
        double weight = 0;
        /// Of the mean, away from red noise.
        double variance = 0;
    };
    Totals totals(Count beam) const;
};

/// Throws Error, with the file's name, if it is no stack.
Stack read_stack(const std::string& path);

/// Replaces `path` when all is written, and puts `pulsars` beside it as CSV too. `lock` must have been held since the
/// stack was read. With `keep_earlier`, the stack that was there is moved aside. Returns what became of earlier files.
std::string write_stack(const std::string& path, const Stack& stack, const Table& pulsars, const NameLock& lock,
                        bool keep_earlier);

}  // namespace skymill
