#pragma once

#include <complex>
#include <vector>

namespace skymill::test {

using Complexes = std::vector<std::complex<double>>;

/// The unnormalised discrete Fourier transform in double precision: forward with a `sign` of -1.
Complexes dft(const Complexes& values, int sign = -1);

/// Real and imaginary parts, alternating.
std::vector<double> parts_of(const Complexes& values);

}  // namespace skymill::test
