#pragma once

#include "io/result/result_reader.h"
#include "stack/days.h"
#include "stack/setup.h"

namespace skymill {

/// A result of `daily`: /spectrum, the mean of whitened spectra for each beam, and /noise, the noise of each of those.
/// Every failure throws Error with the file's name.
class DayFile {
public:
    explicit DayFile(const std::string& path);

    const SpectraSetup& setup() const { return setup_; }
    /// [beam][entry]
    std::vector<float> spectra() const;
    /// The verdicts are those that need no other day.
    Day measure(const std::vector<float>& spectra) const;

private:
    void read_descriptions();

    ResultReader reader_;
    StreamInfo spectra_;
    StreamInfo noise_;
    SpectraSetup setup_;
    double mjd_ = 0;
    double duration_ = 0;
};

}  // namespace skymill
