// Generalised spectral kurtosis; see src/stages/cleaning/kurtosis_detector.cpp.

#include "pulse_guard.cl"

// The unbiased variance over the squared mean. For noise it is 1 / N, where N raw spectra are summed in each sample.
float relative_variance(Cell cell) {
    const float ratio = cell.deviation / cell.mean;
    return cell.mean > 0 ? ratio * ratio * cell.count / (cell.count - 1) : NAN;
}

kernel void relative_variances(STATISTICS, VIEW(float, out), CELL_PARAMETERS) {
    const Place own = OWN_PLACE(out);
    if (own.spectrum.row >= out_end) return;
    IN_FRAMES(out, own.spectrum.row, own.index) =
        relative_variance(cell_at(PASS_STATISTICS, own.spectrum, own.channel));
}

// How far the estimator is from 1, in the standard errors that Nita and Gary give. Its distribution has a long upper
// tail, so the logarithm is taken, and one threshold then serves both sides.
float kurtosis_score(Cell cell, float accumulations) {
    const float sums = cell.count * accumulations;
    const float kurtosis = relative_variance(cell) * (sums + 1) / cell.count;
    const float variance =
        2 * (accumulations + 1) / (accumulations * (cell.count - 1)) * (sums / (sums + 2)) * (sums / (sums + 3));
    return log(kurtosis) * rsqrt(variance);
}

// Whether the fitted N is within 10 % of the header's, or of twice that, as it is for the sum of two polarisations.
bool agrees_with_header(float fitted, float by_header) {
    return fabs(fitted / by_header - 1) < 0.1f || fabs(fitted / by_header - 2) < 0.2f;
}

// `median` is that of each spectrum's relative variances. `accumulations` is N: the user's if it is `given`, else the
// header's. A pulse can only raise the kurtosis, so only a high one needs the guard.
kernel void detect_kurtosis(STATISTICS, VIEW(const float, median), VIEW(int, mask), CELL_PARAMETERS, float threshold,
                            float accumulations, int given, GUARD_PARAMETERS) {
    const Guard guard = GIVEN_GUARD;
    const Place own = OWN_PLACE(mask);
    if (own.spectrum.row >= mask_end) return;
    const float fitted = 1 / IN_FRAMES(median, own.spectrum.row, own.line);
    bool found = false;
    if (given || agrees_with_header(fitted, accumulations)) {
        const Cell cell = cell_at(PASS_STATISTICS, own.spectrum, own.channel);
        const float score = kurtosis_score(cell, given ? accumulations : fitted);
        found = score < -threshold || (score > threshold && !may_be_pulse(PASS_STATISTICS, own.spectrum, own.channel,
                                                                          score - threshold, guard));
    }
    IN_FRAMES(mask, own.spectrum.row, own.index) = found;
}
