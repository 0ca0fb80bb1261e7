#pragma once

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

/// Replaces `path` when all is written, and puts `pulsars` beside it as CSV too.
void write_stack(const std::string& path, const Stack& stack, const Table& pulsars);

}  // namespace skymill
