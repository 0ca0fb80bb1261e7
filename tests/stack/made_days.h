#pragma once

#include <string>
#include <vector>

#include "core/count.h"
#include "support/files.h"
#include "support/program.h"

namespace skymill::test {

/// A result as `daily` writes it, made without a device: two beams, with entries 0.05 Hz apart.
struct MadeDay {
    /// The MJD is 60000 more, and it seeds the noise.
    int number = 0;
    Count entries = 1025;
    Count channels = 8;
    /// How many of the channels are independent.
    double independent = 8;
    /// Of each beam; NaN for one with no data.
    std::vector<float> noise{1, 1};
    /// Added to beam 1 at 3.5 Hz and its next three harmonics, and at 17 Hz.
    float pulsar = 0;
    float line = 0;
    double mjd_offset = 0;
    double lst_from = 5.5;

    /// Returns the path: day<number>.daily.h5, unless `name` is given.
    std::string write(const TemporaryFolder& folder, const std::string& name = "") const;
};

/// Days `numbers`, otherwise like `day`.
std::vector<std::string> write_days(const TemporaryFolder& folder, Range numbers, MadeDay day = {});

/// `skymill stack WORDS -o stack`
ProgramRun stack_into(const std::string& stack, std::vector<std::string> words);

}  // namespace skymill::test
