#pragma once

#include "io/simulate/simulation.h"
#include "support/files.h"
#include "support/program.h"

namespace skymill::test {

/// A folder in which to run the program. It holds `mean.yaml`, whose one output /level is the mean of each 16 samples.
class Workplace : public TemporaryFolder {
public:
    Workplace();

    /// Noise in 4 channels, with a seed of its own; folders are made.
    void add_recording(const std::string& name, Count samples = 512, double tstart = 60000);
    /// in/0.fil, in/1.fil and so on.
    void add_archive(int count);
    void write(const std::string& name, const std::string& text) const;

    /// Runs bash here, with `skymill` on the path.
    ProgramRun shell(const std::string& command) const;
    /// `skymill run mean.yaml ARGUMENTS`
    ProgramRun run(const std::string& arguments) const { return shell("skymill run mean.yaml " + arguments); }
    /// The same under tests/support/faults, with the variables `fault`.
    ProgramRun run_with_fault(const std::string& fault, const std::string& arguments) const;

    /// The files under `folder`, hidden ones too but no logs, sorted and separated by spaces.
    std::string files_in(const std::string& folder) const;
    /// How many lines of the log of `folder` have this outcome.
    Count logged(const std::string& folder, const std::string& outcome) const;
    /// Whether /level of `result` is what the host works out from `recording`.
    bool is_mean_of(const std::string& result, const std::string& recording) const;
    /// Whether out/ holds the right results for `add_archive(count)`, and nothing else.
    bool archive_is_done(int count) const;

private:
    Count seed_ = 0;
};

}  // namespace skymill::test
