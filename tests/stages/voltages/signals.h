#pragma once

#include "support/pipeline.h"

namespace skymill::test {

/// Zeros, 1 us apart, in adjoining channels from 1400 MHz: upwards, or downwards and reversed.
Samples voltages(Count times, Count beams, Count pols, Count channels, bool complex, bool reversed = false);

struct Series {
    Count beam = 0;
    Count pol = 0;
    Count channel = 0;
};

std::complex<double> sample_at(Samples& samples, Count time, Series series);

/// Adds `amplitude * exp(2 pi i cycles t)`, or its real part, where t counts samples.
void add_tone(Samples& samples, Series series, double cycles, std::complex<double> amplitude = 1);

/// A pipeline of `stages`, the last of which has the id `out` and is written.
std::string chain(const std::string& stages);

/// The position of the largest of `values[range]`, counted from its start.
Count peak_of(const std::vector<double>& values, Range range);

}  // namespace skymill::test
