#pragma once

#include <string>

#include "candidates/kinds.h"
#include "candidates/row_format.h"

namespace skymill {

/// The values of `PeriodicCandidate::method`.
namespace search_method {
inline constexpr const char* fourier = "fourier";
/// No search found it: the user gave its period.
inline constexpr const char* given = "given";
}  // namespace search_method

/// A periodic source, however it was found. A table of folds repeats the rows that were folded, so each of its arrays
/// belongs to the `id` at the same place along the axis `candidate`.
struct PeriodicCandidate {
    /// Unique within its search, over both the candidates and the rejected sources.
    Count id = 0;
    std::string method;
    /// At the middle of the recording, in seconds and in Hz.
    double period = not_measured;
    double frequency = not_measured;
    double dm = not_measured;
    double acceleration = 0;  ///< In m/s^2, positive away from the observer.
    /// The search's significance as a Gaussian sigma, after counting its trials.
    double sigma = not_measured;
    /// How many harmonics the search summed; 0 for a method that sums none.
    Count harmonics = 0;
    /// The S/N of the best boxcar on the folded profile, and its width in seconds.
    double fold_snr = not_measured;
    double width = not_measured;
    /// The beam in which it is strongest, how many beams saw it, and how many DM trials of that beam did.
    double beam = 0;
    Count beams = 1;
    Count dm_hits = 0;
    /// Set for a source that was rejected, with the reason in words.
    bool interference = false;
    std::string reason;
};

/// The `reason` of a source that is strongest at a DM too low for a pulsar.
inline constexpr const char* undispersed_reason = "not dispersed";

const RowFormat<PeriodicCandidate>& periodic_format();

/// What a stage declares for each, given the name of the search that numbers the sources.
TableSchema periodic_schema(const std::string& search, TableRole role = TableRole::candidates);
TableSchema fold_schema(const std::string& search);

/// `rows` as a table of candidates, with the frame of its periods.
Table periodic_table(const std::vector<PeriodicCandidate>& rows, const Observation& observation);

}  // namespace skymill
