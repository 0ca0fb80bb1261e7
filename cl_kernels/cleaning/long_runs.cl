// Finds long weak runs; see src/stages/cleaning/long_run_detector.cpp.

#include "pulse_guard.cl"

#define HIGHEST_TERM 3.0f
// A run grows only by chunks that lie above this on average. It is half the height of the weakest run that can be
// found.
#define LEAST_TERM 1.0f
#define SHORTEST_RUN 4
// A longer run moves the running level, and so is removed with it.
#define RUN_REACH 8

// How far each cell's mean is from the running level, in standard errors.
kernel void shifts_of_means(STATISTICS, VIEW(float, out), CELL_PARAMETERS) {
    const Place own = OWN_PLACE(out);
    if (own.spectrum.row >= out_end) return;
    const Cell cell = cell_at(PASS_STATISTICS, own.spectrum, own.channel);
    IN_FRAMES(out, own.spectrum.row, own.index) = (cell.mean - cell.level) / cell.scale * sqrt(cell.count);
}

float shift_at(VIEW(const float, shifts), Spectrum spectrum, long row, long channel) {
    const bool inside = channel >= 0 && channel < spectrum.channels && HOLDS(shifts, row);
    return inside ? IN_FRAMES(shifts, row, spectrum.first_cell + channel) : NAN;
}

float clipped_term(float shift) {
    return isnan(shift) ? 0 : clamp(shift, -HIGHEST_TERM, HIGHEST_TERM);
}

// The terms of four searches: upwards and downwards, in the channel alone and together with the two beside it.
float4 terms_at(VIEW(const float, shifts), Spectrum spectrum, long row, long channel) {
    const float own = clipped_term(shift_at(PASS(shifts), spectrum, row, channel));
    const float beside = clipped_term(shift_at(PASS(shifts), spectrum, row, channel - 1)) +
                         clipped_term(shift_at(PASS(shifts), spectrum, row, channel + 1));
    const float three = clipped_term((own + beside) / sqrt(3.0f));
    return (float4)(own, -own, three, -three);
}

// The mean of a channel's shifts from `first` to `last`, within `side` chunks of the spectrum.
float mean_shift(VIEW(const float, shifts), Spectrum spectrum, long channel, long first, long last, long side) {
    float2 sum = 0;
    for (long row = max(first, spectrum.row - side); row <= min(last, spectrum.row + side); ++row) {
        const float shift = shift_at(PASS(shifts), spectrum, row, channel);
        if (!isnan(shift)) sum += (float2)(clipped_term(shift), 1);
    }
    return sum.x / sum.y;
}

// Whether half of the neighbours have a third of the run's `height`, on some track up to the guard's longest.
bool is_shared(VIEW(const float, shifts), Place own, long first, long last, float height, Guard guard, long side) {
    for (int kind = 0; kind < 2; ++kind) {
        const int count = kind == 0 ? guard.wide.count : guard.narrow.count;
        const int stride = kind == 0 ? guard.wide.stride : guard.narrow.stride;
        for (int lag = 0; lag <= abs(guard.longest_lag); lag += 2) {
            // Only a brief run may be a pulse in a narrow part of the band. A slow pulse is smeared, and is less brief.
            if (kind == 1 && last - first + 1 >= 2 * (BRIEF_CHUNKS + lag / (count * stride))) continue;
            int balance = 0;
            for (int step = -count; step <= count && balance + count + 1 - step >= 0; ++step) {
                const int later = (guard.longest_lag < 0 ? -lag : lag) * step / count;
                const float other = mean_shift(PASS(shifts), own.spectrum, own.channel + step * stride, first + later,
                                               last + later, side);
                if (step != 0 && !isnan(other)) balance += other / height > 1.0f / 3 ? 1 : -1;
            }
            if (balance >= 0) return true;
        }
    }
    return false;
}

// Grows the best run to each side of the cell. The cell must pay its way on both sides, or it only adjoins the run.
kernel void detect_long_runs(STATISTICS, VIEW(const float, shifts), VIEW(int, mask), CELL_PARAMETERS, float threshold,
                             long side, GUARD_PARAMETERS) {
    const Guard guard = GIVEN_GUARD;
    const Place own = OWN_PLACE(mask);
    const long row = own.spectrum.row;
    if (row >= mask_end) return;
    const float4 centre = terms_at(PASS(shifts), own.spectrum, row, own.channel) - LEAST_TERM;
    float4 gains[2], lengths[2];
#pragma unroll
    for (int way = 0; way < 2; ++way) {
        float4 sum = 0;
        gains[way] = lengths[way] = 0;
        for (int i = 1; i <= min(side, (long)RUN_REACH); ++i) {
            sum += terms_at(PASS(shifts), own.spectrum, way == 0 ? row - i : row + i, own.channel) - LEAST_TERM;
            lengths[way] = sum > gains[way] ? (float4)i : lengths[way];
            gains[way] = max(gains[way], sum);
        }
    }
    const float4 length = lengths[0] + lengths[1] + 1;
    const float4 sums = gains[0] + gains[1] + centre + length * LEAST_TERM;
    const int4 is_run = (length >= SHORTEST_RUN) & (min(gains[0], gains[1]) + centre > 0);
    const float4 scores = is_run ? sums * rsqrt(length) : 0.0f;
    const float best = max(max(scores.x, scores.y), max(scores.z, scores.w));
    bool found = best > threshold;
    if (found) {
        const uint4 which = (uint4)(best == scores.x ? 0 : best == scores.y ? 1 : best == scores.z ? 2 : 3);
        const long first = row - (long)shuffle(lengths[0], which).x;
        const long last = row + (long)shuffle(lengths[1], which).x;
        const float height = mean_shift(PASS(shifts), own.spectrum, own.channel, first, last, side);
        // Of three channels together, only those that have the run themselves are masked.
        found = (which.x % 2 == 0 ? height : -height) > LEAST_TERM &&
                !is_shared(PASS(shifts), own, first, last, height, guard, side);
    }
    IN_FRAMES(mask, row, own.index) = found;
}
