#pragma once

#include <complex>

#include "stages/graph.h"

namespace skymill {

struct WeightedSum {
    /// The axis that is summed over, and the one that takes its place.
    std::string along;
    Axis result;
    /// The axes straight after `along` on which the weights depend too.
    std::vector<std::string> varying;
    /// For each entry of `result`: its weights, [along][varying]. They must be real where the input is.
    std::vector<std::vector<std::complex<double>>> weights;
    /// Divides by the sum of the weights of the values that are present. Those must be real and not negative.
    bool mean = false;
};

/// One GEMM for each block. Missing values are skipped; a result whose weighted values are all missing is missing.
StreamId add_weighted_sum(Graph& graph, StreamId input, WeightedSum sum);

}  // namespace skymill
