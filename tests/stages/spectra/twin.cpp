#include "twin.h"

#include <numbers>

namespace skymill::test {
namespace {

bool is_present(std::complex<double> value) {
    return std::isfinite(value.real()) && std::isfinite(value.imag());
}

double weight(Taper taper, double share) {
    const double angle = 2 * std::numbers::pi * share;
    if (taper == Taper::hann) return std::pow(std::sin(angle / 2), 2);
    if (taper == Taper::hamming) return 0.54 - 0.46 * std::cos(angle);
    if (taper == Taper::blackman) return 0.42 - 0.5 * std::cos(angle) + 0.08 * std::cos(2 * angle);
    return 1;
}

}  // namespace

Complexes window_spectrum(Complexes window, const FftRequest& request) {
    const Count points = request.points > 0 ? request.points : std::ssize(window);
    window.resize(std::min(points, std::ssize(window)));
    std::complex<double> mean;
    for (const auto value : window) mean += is_present(value) ? value : 0;
    mean /= static_cast<double>(std::ranges::count_if(window, is_present));
    const std::complex<double> trend = request.detrend ? mean : 0;
    for (std::size_t i = 0; i < window.size(); ++i) {
        window[i] = ((is_present(window[i]) ? window[i] : mean) - trend) *
                    weight(request.taper, static_cast<double>(i) / static_cast<double>(window.size()));
    }
    window.resize(points, request.taper == Taper::none ? mean - trend : 0);
    return is_present(mean) ? dft(window) : Complexes(points, {NAN, NAN});
}

Complexes twin_spectra(const Samples& samples, const FftRequest& request) {
    const bool complex = samples.info.samples.complex;
    const Count times = samples.info.rows();
    const Count series = std::ssize(samples.values) / times / (complex ? 2 : 1);
    const Count length = request.length > 0 ? request.length : times;
    Complexes spectra;
    for (Count start = 0; start + length <= times; start += request.step > 0 ? request.step : length) {
        for (Count line = 0; line < series; ++line) {
            Complexes window;
            for (Count place = start * series + line; std::ssize(window) < length; place += series) {
                window.emplace_back(samples.values[complex ? 2 * place : place],
                                    complex ? samples.values[2 * place + 1] : 0);
            }
            Complexes bins = window_spectrum(window, request);
            if (complex) {
                std::rotate(bins.begin(), bins.end() - std::ssize(bins) / 2, bins.end());
            } else {
                bins.resize(bins.size() / 2 + 1);
            }
            spectra.insert(spectra.end(), bins.begin(), bins.end());
        }
    }
    return spectra;
}

std::vector<double> twin_power(const Complexes& spectra, Count row_size, Count run) {
    std::vector<double> sums(ceil_div(std::ssize(spectra) / row_size, run) * row_size, NAN);
    for (Count i = 0; i < std::ssize(spectra); ++i) {
        double& sum = sums[i / row_size / run * row_size + i % row_size];
        if (is_present(spectra[i])) sum = (std::isnan(sum) ? 0 : sum) + std::norm(spectra[i]);
    }
    return sums;
}

std::string fft_entry(const FftRequest& request) {
    constexpr std::array tapers{"none", "hann", "hamming", "blackman"};
    constexpr std::array backends{"auto", "clfft", "vkfft"};
    return fmt::format(
        "{{id: spectra, use: fft, length: {}, step: {}, taper: {}, detrend: {}, backend: {}, precision: {}}}",
        request.length > 0 ? std::to_string(request.length) : "all",
        request.step > 0 ? std::to_string(request.step) : "100%", tapers.at(static_cast<std::size_t>(request.taper)),
        request.detrend ? "mean" : "none", backends.at(static_cast<std::size_t>(request.backend)),
        request.double_precision.value_or(false) ? "double" : "single");
}

std::vector<FftRequest> every_taper_and_detrend(Count length) {
    std::vector<FftRequest> requests;
    for (const Taper taper : {Taper::none, Taper::hann, Taper::hamming, Taper::blackman}) {
        for (const bool detrend : {false, true})
            requests.push_back({.length = length, .taper = taper, .detrend = detrend});
    }
    return requests;
}

Samples samples_with_gaps(const FftRequest& request, bool complex) {
    Samples samples = Samples(request.length * 5, 1, 1, 4, complex).noise(3, request.detrend ? 1e4F : 0.1F);
    for (Count time = 0; time < request.length * 5; ++time) {
        if (time % 7 == 0) samples.at(time, 0, 0, 1) = time % 2 == 0 ? NAN : -INFINITY;
        if (time < request.length * 7 / 4) samples.at(time, 0, 0, 2) = NAN;
        samples.at(time, 0, 0, 3) = NAN;
    }
    return samples;
}

}  // namespace skymill::test
