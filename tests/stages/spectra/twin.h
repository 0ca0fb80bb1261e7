#pragma once

#include "stages/spectra/fft.h"
#include "support/dft.h"
#include "support/pipeline.h"

namespace skymill::test {

/// What `fft` makes of one window, in double precision: all the bins, in NumPy's order.
Complexes window_spectrum(Complexes window, const FftRequest& request);

/// The spectra of every window of every series, in the order and with the bins that `fft` gives.
Complexes twin_spectra(const Samples& samples, const FftRequest& request);

/// The power of `spectra`, rows of `row_size`, summed over each `run` rows less those missing. A short last run counts.
std::vector<double> twin_power(const Complexes& spectra, Count row_size, Count run);

/// `request` as an entry of a pipeline's stages, with the id "spectra".
std::string fft_entry(const FftRequest& request);

std::vector<FftRequest> every_taper_and_detrend(Count length);

/// Five windows of four series: one whole, one with scattered gaps, one with a long gap and one with no sample.
/// Their mean is huge where `request` removes it.
Samples samples_with_gaps(const FftRequest& request, bool complex);

}  // namespace skymill::test
