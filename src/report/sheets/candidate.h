#pragma once

#include "core/table.h"
#include "report/plot/scale.h"

namespace skymill::report {

/// A row of a search's table. What the search did not measure is NaN.
struct Candidate {
    enum class Kind { burst, pulsar };

    Kind kind = Kind::burst;
    Count row = 0;
    /// Of the burst, or of the folded profile.
    double snr = plot::missing;
    double dm = plot::missing;
    double beam = plot::missing;
    double width = plot::missing;
    double time = plot::missing;
    double period = plot::missing;
    double sigma = plot::missing;
    double harmonics = plot::missing;
    bool interference = false;

    /// In standard deviations, and never NaN.
    double strength() const;
    /// What is marked as interference comes after all else.
    bool outranks(const Candidate& other) const;
    /// "burst, S/N 16.8, DM 475.3"
    std::string description() const;
};

bool lists_bursts(const Table& table);
bool lists_pulsars(const Table& table);
Candidate burst_in(const Table& table, Count row);
Candidate pulsar_in(const Table& table, Count row);

/// Of the dot for a detection of that strength, in pixels.
double dot_radius(double strength);

}  // namespace skymill::report
