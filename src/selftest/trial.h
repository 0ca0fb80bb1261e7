#pragma once

#include <complex>

#include "selftest/checking.h"
#include "selftest/selftest.h"

namespace skymill {

using Numbers = std::vector<double>;
using Spectrum = std::vector<std::complex<double>>;

/// A float32 recording of Gaussian noise, the same on every machine, to which a case adds its signals.
struct Noise {
    RecordingInfo info;
    std::vector<float> values;

    explicit Noise(RecordingInfo recording, float mean = 0);

    /// `element` is the place within a row.
    float& at(Count time, Count element) { return values[time * info.row_size() + element]; }
    std::complex<double> sample(Count time, Count element) const;
};

/// The discrete Fourier transform, on the host.
Spectrum host_transform(const Spectrum& samples);
/// Real and imaginary parts in turn.
void append_parts(Numbers& numbers, std::complex<double> value);

/// What a case works with: it runs pipelines, and says what they should have given.
class Trial {
public:
    explicit Trial(Device& device) : device_(device) {}

    const DeviceInfo& device() const { return device_.info(); }

    /// `pipeline` is YAML. With a `block`, the recording is cut as by --block.
    void run(const std::string& pipeline, Reader& reader, Count block = 0);
    void run(const std::string& pipeline, const Noise& recording, Count block = 0);

    /// Outputs of the latest run. `name` may leave out "/data".
    const Numbers& stream(const std::string& name) const;
    const Table& table(const std::string& name) const;

    /// By `relative_rms`.
    void expect_stream(const std::string& name, const Numbers& expected, double tolerance = 1e-5);
    void expect_near(const std::string& what, double value, double expected, double tolerance);
    /// Fails unless the kernel or library `name` ran.
    void expect_launch(const std::string& name);
    /// For one that has a fallback: notes it as avoided unless it ran.
    void prefer_launch(const std::string& name);

    CaseResult& result() { return result_; }

private:
    void record(double error, double tolerance, const std::string& fault);

    Device& device_;
    std::map<std::string, Numbers> streams_;
    std::map<std::string, Table> tables_;
    CaseResult result_;
};

// Each file of cases has its list.
std::vector<SelftestCase> basic_cases();
std::vector<SelftestCase> spectra_cases();
std::vector<SelftestCase> search_cases();
std::vector<SelftestCase> voltage_cases();

}  // namespace skymill
