#pragma once

#include <complex>
#include <limits>

#include "io/read/reader.h"

namespace skymill {

/// Of the samples that are not missing. Real samples have no imaginary parts here.
struct SampleStatistics {
    /// Rows read, which for a pipe is its length.
    Count rows = 0;
    Count count = 0;
    Count missing = 0;
    std::complex<double> sum;
    /// The sum of |sample - mean|^2.
    double scatter = 0;
    /// Over real and imaginary parts alike.
    double min = std::numeric_limits<double>::infinity();
    double max = -std::numeric_limits<double>::infinity();
    std::vector<std::string> warnings;

    std::complex<double> mean() const { return sum / static_cast<double>(count); }
    /// The population's.
    double variance() const { return scatter / static_cast<double>(count); }
    void add(const SampleStatistics& other);
};

/// Reads the whole recording, in bounded memory.
SampleStatistics measure_samples(Reader& reader);

}  // namespace skymill
