#include "astro/epoch.h"

#include <erfa.h>

#include <cmath>

#include "astro/constants.h"

namespace skymill {

Epoch::Epoch(double mjd, double further_days) : day_(std::floor(mjd)), fraction_(mjd - day_ + further_days) {
    const double carried = std::floor(fraction_);
    day_ += carried;
    fraction_ -= carried;
    // A tiny negative fraction rounds up to 1 when a day is added to it.
    if (fraction_ == 1) {
        day_ += 1;
        fraction_ = 0;
    }
}

std::optional<Epoch> Epoch::from_mjd(std::optional<double> mjd) {
    if (!mjd) return std::nullopt;
    return Epoch(*mjd);
}

std::optional<Epoch> Epoch::from_date(int year, int month, int day) {
    double julian_offset = 0;
    double mjd = 0;
    if (eraCal2jd(year, month, day, &julian_offset, &mjd) != 0) return std::nullopt;
    return Epoch(mjd);
}

Epoch Epoch::after(double seconds) const {
    // The whole days are kept apart, so that a long span costs the fraction none of its precision.
    const double rest = std::fmod(seconds, seconds_per_day);
    return Epoch(day_ + std::round((seconds - rest) / seconds_per_day), fraction_ + rest / seconds_per_day);
}

double Epoch::seconds_since(const Epoch& earlier) const {
    return (day_ - earlier.day_) * seconds_per_day + (fraction_ - earlier.fraction_) * seconds_per_day;
}

}  // namespace skymill
