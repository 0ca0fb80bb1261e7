// Matched filtering of a fold in the Fourier domain, as in pulsar timing (Taylor 1992, Phil. Trans. R. Soc. A 341,
// 117). Each harmonic is weighted by the template over its own noise, which is measured from how the rows differ. So
// red noise, and the lines of other sources that lie near a harmonic, count for as little as they should.

#include "stages/folding/harmonic_rows.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <kissfft.hh>
#include <map>
#include <numbers>
#include <numeric>

#include "core/median.h"

namespace skymill {
namespace {

constexpr double turn_angle = 2 * std::numbers::pi;
/// The templates are this ratio apart in width, which costs at most 1 % of S/N. The widest is nearly a sine.
constexpr double width_ratio = 1.45;
constexpr double widest_pulse = 0.45;
/// Keeps an empty or a constant fold from dividing by zero.
constexpr double least_noise = 1e-30;

using Spectrum = std::vector<std::complex<float>>;

Spectrum transformed(const Spectrum& values, bool inverse) {
    thread_local std::map<std::pair<std::size_t, bool>, kissfft<float>> plans;
    Spectrum made(values.size());
    plans.try_emplace({values.size(), inverse}, values.size(), inverse)
        .first->second.transform(values.data(), made.data());
    return made;
}

/// Calls `visit(k, e^(2 pi i (k + 1) turns))` for each k below `count`.
template <typename Visit>
void for_each_harmonic(Count count, double turns, Visit visit) {
    const std::complex<double> step = std::polar(1.0, turn_angle * turns);
    std::complex<double> phasor = step;
    for (Count k = 0; k < count; ++k, phasor *= step) visit(k, phasor);
}

/// The mean of values that follow a gamma distribution of this shape, without those that it would hardly give.
double clipped_mean(std::span<const double> values, double shape) {
    const double limit = upper_median({values.begin(), values.end()}) * (1 + 4 / std::sqrt(shape) + 4 / shape);
    double sum = 0;
    double count = 0;
    for (const double value : values) {
        sum += value <= limit ? value : 0;
        count += value <= limit ? 1 : 0;
    }
    return sum / count;
}

}  // namespace

HarmonicRows::HarmonicRows(const ProfileSet& profiles, double most_harmonics)
    : harmonics_(
          std::max<Count>(static_cast<Count>(std::min(static_cast<double>(profiles.bins - 1) / 2, most_harmonics)), 1)),
      positions_(profiles.positions),
      delays_(profiles.size()) {
    double total = 0;
    Spectrum values(profiles.bins);
    for (Count i = 0; i < profiles.size(); ++i) {
        double count = 0;
        for (Count bin = 0; bin < profiles.bins; ++bin) {
            values[bin] = profiles[i][bin].sum;
            count += profiles[i][bin].count;
        }
        shares_.push_back(count);
        total += count;
        const Spectrum spectrum = transformed(values, false);
        // A bin's phase is that of its middle.
        for_each_harmonic(harmonics_, -0.5 / static_cast<double>(profiles.bins),
                          [&](Count k, Complex phasor) { rows_.push_back(Complex(spectrum[k + 1]) * phasor); });
    }
    for (double& share : shares_) share = total > 0 ? share / total : 0;
    samples_ = total;
    align(std::vector(delays_));
    measure_noise();
}

double HarmonicRows::least_width() const {
    return std::min(0.5 / static_cast<double>(harmonics_), widest_pulse);
}

void HarmonicRows::align(std::span<const double> delays) {
    sum_.assign(harmonics_, {});
    for (Count i = 0; i < size(); ++i) {
        for_each_harmonic(harmonics_, delays[i] - delays_[i],
                          [&](Count k, Complex phasor) { sum_[k] += rows_[i * harmonics_ + k] *= phasor; });
        delays_[i] = delays[i];
    }
}

std::vector<double> HarmonicRows::scatter(const std::vector<double>& amplitudes) const {
    const auto rows = static_cast<double>(std::ranges::count_if(shares_, [](double share) { return share > 0; }));
    std::vector<double> powers(harmonics_);
    for (Count i = 0; i < size(); ++i) {
        for (Count k = 0; k < harmonics_; ++k) powers[k] += std::norm(row(i)[k] - amplitudes[i] * sum_[k]);
    }
    for (double& power : powers) power *= rows / (rows - 1);
    return powers;
}

// A source that varies in strength is not noisier for it, so each row gets an amplitude of its own. That is fitted to
// the harmonics that stand out, and takes half a degree of freedom from them.
std::vector<double> HarmonicRows::scatter_of_varying_source(double white) const {
    std::vector<double> signal(harmonics_);
    for (Count k = 0; k < harmonics_; ++k) signal[k] = std::max(std::norm(sum_[k]) - 4 * white, 0.0);
    const double total = std::reduce(signal.begin(), signal.end());
    if (total == 0) return scatter(shares_);
    std::vector<double> amplitudes(size());
    for (Count i = 0; i < size(); ++i) {
        for (Count k = 0; k < harmonics_; ++k) {
            if (signal[k] > 0)
                amplitudes[i] += (row(i)[k] * std::conj(sum_[k])).real() / std::norm(sum_[k]) * signal[k] / total;
        }
    }
    std::vector<double> powers = scatter(amplitudes);
    for (Count k = 0; k < harmonics_; ++k) powers[k] /= 1 - signal[k] / total / 2;
    return powers;
}

void HarmonicRows::measure_noise() {
    const auto shape = static_cast<double>(std::ranges::count_if(shares_, [](double share) { return share > 0; }) - 1);
    if (shape < 1) {
        // A single profile shows its noise only in the harmonics that the pulse lacks.
        std::vector<double> powers;
        for (Count k = harmonics_ / 2; k < harmonics_; ++k) powers.push_back(std::norm(sum_[k]));
        white_ = std::max(clipped_mean(powers, 1), least_noise);
        noise_.assign(harmonics_, white_);
        return;
    }
    const auto white_of = [&](std::span<const double> powers) {
        return std::max(clipped_mean(powers.subspan(harmonics_ < 16 ? 0 : harmonics_ / 4), shape), least_noise);
    };
    const std::vector<double> powers = scatter_of_varying_source(white_of(scatter(shares_)));
    white_ = white_of(powers);
    // Noise counts as white unless half an octave of harmonics, or a single one, is plainly above that. An excess is
    // raised by its own error, since too low a noise would pass for a signal.
    const auto level = [&](double mean, double freedom, double sigmas) {
        const double error = 1 / std::sqrt(freedom);
        return mean > white_ * (1 + sigmas * error) ? mean + (mean - white_) * error : white_;
    };
    noise_.resize(harmonics_);
    for (Count first = 0; first < harmonics_;) {
        const Range block = overlap({first, 1 + first * 2 / 5}, {0, harmonics_});
        const double mean = clipped_mean(std::span(powers).subspan(block.first, block.count), shape);
        const double shared = level(mean, shape * static_cast<double>(block.count), 2);
        for (; first < block.end(); ++first) noise_[first] = std::max(shared, level(powers[first], shape, 4));
    }
}

void HarmonicRows::add_noise_of(const HarmonicRows& other) {
    for (Count k = 0; k < harmonics_; ++k) noise_[k] = std::max(noise_[k], other.noise_[k]);
}

std::vector<double> HarmonicRows::weights(double width) const {
    // Beyond this many harmonics a Gaussian has under a hundredth of its amplitude.
    std::vector<double> made(std::clamp<Count>(static_cast<Count>(1.15 / width), 1, harmonics_));
    const double decay = std::pow(std::numbers::pi * width, 2) / (4 * std::numbers::ln2);
    double variance = 0;
    for (Count k = 0; k < std::ssize(made); ++k) {
        made[k] = std::exp(-decay * std::pow(k + 1, 2)) / noise_[k];
        variance += made[k] * made[k] * noise_[k] / 2;
    }
    for (double& weight : made) weight /= std::sqrt(variance);
    return made;
}

std::vector<float> HarmonicRows::filter(const Complex* harmonics, std::span<const double> weights, double width) {
    Spectrum spectrum(std::bit_ceil(static_cast<std::uint64_t>(4 / width) + 1));
    for (std::size_t k = 0; k < weights.size(); ++k) spectrum[k + 1] = std::complex<float>(weights[k] * harmonics[k]);
    std::vector<float> values;
    values.reserve(spectrum.size());
    for (const std::complex<float> value : transformed(spectrum, true)) values.push_back(value.real());
    return values;
}

PulseMatch HarmonicRows::match(double width) const {
    const std::vector<float> values = filter(sum_.data(), weights(width), width);
    const Count count = std::ssize(values);
    const Count best = std::ranges::max_element(values) - values.begin();
    const double before = values[(best + count - 1) % count];
    const double after = values[(best + 1) % count];
    const double bend = 2 * values[best] - before - after;
    const double offset = bend > 0 ? (after - before) / (2 * bend) : 0;
    return {(static_cast<double>(best) + offset) / static_cast<double>(count), width,
            values[best] + bend * offset * offset / 2};
}

PulseMatch HarmonicRows::best_match() const {
    PulseMatch best = match(widest_pulse);
    for (int step = 1; widest_pulse / std::pow(width_ratio, step) >= least_width(); ++step) {
        const PulseMatch trial = match(widest_pulse / std::pow(width_ratio, step));
        if (trial.snr > best.snr) best = trial;
    }
    return best;
}

RowResponse HarmonicRows::response_without(const PulseMatch& pulse, const std::function<bool(Count)>& is_shared) const {
    const std::vector<double> own = weights(pulse.width);
    double snr = 0;
    double variance = 0;
    for_each_harmonic(std::ssize(own), pulse.phase, [&](Count k, Complex phasor) {
        if (is_shared(k + 1)) return;
        snr += own[k] * (sum_[k] * phasor).real();
        variance += own[k] * own[k] * noise_[k] / 2;
    });
    return {.value = snr, .share = variance};
}

std::pair<double, double> HarmonicRows::power_between(const PulseMatch& pulse, Count factor) const {
    double between = 0;
    double count = 0;
    double all = 0;
    for (Count k = 0, end = std::ssize(weights(pulse.width)); k < end; ++k) {
        const double excess = std::norm(sum_[k]) / noise_[k] - 1;
        all += excess;
        between += (k + 1) % factor == 0 ? 0 : excess;
        count += (k + 1) % factor == 0 ? 0 : 1;
    }
    return {between / std::sqrt(count), between / all};
}

std::vector<RowResponse> HarmonicRows::responses(const PulseMatch& pulse) const {
    const std::vector<double> own = weights(pulse.width);
    std::vector<RowResponse> made(size());
    for_each_harmonic(std::ssize(own), pulse.phase, [&](Count k, Complex phasor) {
        const double rate = turn_angle * static_cast<double>(k + 1);
        for (Count i = 0; i < size(); ++i) {
            const Complex term = own[k] * phasor * row(i)[k];
            made[i].value += term.real();
            made[i].slope -= rate * term.imag();
            made[i].curvature -= rate * rate * term.real();
        }
    });
    for (Count i = 0; i < size(); ++i) made[i].share = shares_[i];
    return made;
}

double HarmonicRows::slope_variance(const PulseMatch& pulse) const {
    const std::vector<double> own = weights(pulse.width);
    double variance = 0;
    for (Count k = 0; k < std::ssize(own); ++k)
        variance += std::pow(turn_angle * static_cast<double>(k + 1) * own[k], 2) * noise_[k] / 2;
    return variance;
}

std::vector<std::vector<float>> HarmonicRows::filtered(double width) const {
    const std::vector<double> own = weights(width);
    std::vector<std::vector<float>> made(size());
    for (Count i = 0; i < size(); ++i) made[i] = filter(row(i), own, width);
    return made;
}

}  // namespace skymill
