#pragma once

#include "report/sheets/sheet.h"

namespace skymill::report {

/// Whether the field has real values along `bin`, and no other long axes than beam and polarisation.
bool is_spectrum(const Field& field);

/// The highest peak of one spectrum; of height 0 if none stands out.
struct SpectralPeak {
    double height = 0;        ///< As `heights_above_floor` gives it.
    std::string description;  ///< "1.41 Hz (711 ms), beam 2"
};

/// One for each choice of beam and polarisation.
std::vector<SpectralPeak> highest_peaks(const ResultReader& reader, const Field& spectrum);

/// `peaks` may be empty. The candidates of a result with no folds, as in a stack, are marked on their spectra.
void add_spectrum(Contents& contents, const Field& spectrum, const std::vector<SpectralPeak>& peaks,
                  const std::vector<Candidate>& pulsars);

}  // namespace skymill::report
