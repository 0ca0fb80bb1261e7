#pragma once

#include "core/attributes.h"
#include "core/observation.h"

namespace skymill {

/// What the SIGPROC keywords say of a filterbank, or of a time series where `observation.dedispersed_at` is set.
struct FilterbankHeader {
    Observation observation;
    double first_time = 0;  ///< Of the first row, in seconds after `observation.start`.
    double tsamp = 0;
    double fch1 = 0;
    double foff = 0;
    Count rows = 0;  ///< May be `unknown_length`.
    /// Beams and polarisations share the middle axis, so at most one of the two is above 1.
    Count beams = 1;
    Count pols = 1;
    Count channels = 1;
    Count bits = 32;
    Count first_beam = 0;

    /// The MJD of the first row, counted from 0 where the date is unknown.
    double tstart() const;
    /// With the position in decimal hours and degrees, as filterbank HDF5 has it.
    Attributes keywords() const;
    /// The bytes that begin a SIGPROC file.
    std::string sigproc() const;
};

/// `text` as one line of at most `limit` ASCII characters, which is all that the readers of older formats take.
std::string plain_line(std::string_view text, std::size_t limit);

}  // namespace skymill
