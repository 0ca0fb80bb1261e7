#pragma once

#include "compute/fft/fft.h"
#include "stages/graph.h"

namespace skymill {

enum class Taper { none, hann, hamming, blackman };

struct FftRequest {
    /// Samples in a window; 0 for one window of the whole axis.
    Count length = 0;
    /// 0 for `length`.
    Count step = 0;
    /// Points in the transform; 0 for `length`. A window is cut to it, or padded with its mean.
    /// `fast_fft_length_above` and `fast_fft_length_below` give good ones.
    Count points = 0;
    Taper taper = Taper::none;
    /// Subtracts each window's mean.
    bool detrend = false;
    /// By default, the input's.
    std::optional<bool> double_precision;
    FftBackend backend = FftBackend::automatic;
};

/// Unnormalised forward transforms of windows along `time`, which is the row axis or the last axis within a row.
/// The result is in frames, and has the input's axes, with `time` as the windows' starts, then `bin` (Hz). Its
/// attributes are `fft_length` (points), `fft_samples` (those of them that are data), `fft_input` ("real" or "complex")
/// and `tsamp`. A missing sample takes its window's mean; a window with none present is missing.
StreamId add_fft(Graph& graph, StreamId input, const FftRequest& request);

/// The transform that made `spectra`. Throws UsageError if none did.
const Processing::Fourier& fourier_of(const StreamInfo& spectra);

/// Undoes `add_fft`, but for its taper and detrending. Windows that abut become one series again; others keep `time`
/// as their starts, and get a last axis `sample`. An input with no `bin` axis is cut into windows along `time`, as the
/// request says, and each is taken as a spectrum in NumPy's order. A missing bin counts as zero.
StreamId add_inverse_fft(Graph& graph, StreamId input, const FftRequest& request);

/// Notes in `info` that any voltages have become the power of each polarisation.
void mark_detected(StreamInfo& info);

/// re^2 + im^2. Straight after `add_fft` the complex spectra are never stored.
StreamId add_power(Graph& graph, StreamId input);

}  // namespace skymill
