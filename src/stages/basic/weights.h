#pragma once

#include <complex>

#include "stages/parameters.h"

namespace skymill {

/// A matrix of weights as a user gave it. There is at least one row, and all have the same length.
struct Weights {
    std::vector<std::vector<std::complex<double>>> rows;
    /// One for each row, or none.
    std::vector<std::string> names;

    Count columns() const { return std::ssize(rows[0]); }
    bool is_real() const;
};

/// From a list of rows, a map from names to rows, one row alone, or the name of a text file with a row on each line.
/// Lists within a row are joined. Complex numbers are written as in Python: 0.5-1j. Throws UsageError.
Weights read_weights(const Setting& setting, const std::string& folder);

/// `StageType::files` for a stage with the parameter `weights`.
std::vector<std::string> weights_files(const Parameters& parameters, const std::string& folder);

}  // namespace skymill
