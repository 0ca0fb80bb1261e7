// The steps before and after the matrix product (GEMM) of a weighted sum; see src/stages/basic/weighted_sum.h.
//
// The input is [outer][length][inner], and `inner` is [sets][rest]: each set has its own weights. The sum is cut into
// `segments` of `terms` entries. A value has `parts` reals. The GEMM has one product for each set and segment, and one
// line for each entry of `outer` and `rest`. For a mean it has as many lines again, of 1 where a value is present.

#define SHAPE_PARAMETERS long outer, long length, long inner, long rest, int segments, int terms, int parts, int mean

real2 load_value(global const real* input, long index, int parts) {
    return (real2)(input[index * parts], parts == 2 ? input[index * 2 + 1] : 0);
}

bool is_present(real2 value) {
    return isfinite(value.x) && isfinite(value.y);
}

void store_value(global real* output, long index, int parts, real2 value) {
    output[index * parts] = value.x;
    if (parts == 2) output[index * 2 + 1] = value.y;
}

// A work-item writes one term. Missing values become zeros, since a NaN would spread even through a weight of 0.
kernel void gather_terms(global const real* input, long input_offset, SHAPE_PARAMETERS, global real* values) {
    const Division entry = divide_index(get_global_id(0), (long)segments * terms);
    const Division place = divide_index(entry.quotient, inner);
    if (place.quotient >= outer) return;
    const Division set = divide_index(place.remainder, rest);
    const Division segment = divide_index(entry.remainder, terms);
    const long source = input_offset + (place.quotient * length + entry.remainder) * inner + place.remainder;
    const real2 value = entry.remainder < length ? load_value(input, source, parts) : (real2)NAN;

    const long lines = outer * rest;
    const long product = set.quotient * segments + segment.quotient;
    const long line = product * lines * (1 + mean) + place.quotient * rest + set.remainder;
    store_value(values, line * terms + segment.remainder, parts, is_present(value) ? value : (real2)0);
    if (mean) store_value(values, (line + lines) * terms + segment.remainder, parts, (real2)(is_present(value), 0));
}

// This is Kahan's summation, so that a sum over millions of channels keeps its accuracy.
real sum_of_segments(global const real* sums, long stride, int segments) {
    real total = 0;
    real lost = 0;
    for (int i = 0; i < segments; ++i) {
        const real term = sums[i * stride] - lost;
        const real next = total + term;
        lost = (next - total) - term;
        total = next;
    }
    return total;
}

// A work-item writes one value of the output, [outer][outputs][inner]. `spans` bound the entries that each output uses.
kernel void finish_sums(global const real* input, long input_offset, SHAPE_PARAMETERS, global const real* sums,
                        global const real* weights, global const long2* spans, int outputs, global real* output,
                        long output_offset, global uint* overflow, long overflow_slot) {
    const Division within = divide_index(get_global_id(0), inner);
    const Division place = divide_index(within.quotient, outputs);
    if (place.quotient >= outer) return;
    const Division set = divide_index(within.remainder, rest);
    const long lines = outer * rest;
    const long pitch = lines * (1 + mean);
    const long first_row = (set.quotient * segments * outputs + place.remainder) * parts;
    sums += first_row * pitch + place.quotient * rest + set.remainder;
    const long stride = pitch * outputs * parts;
    real2 total = (real2)(sum_of_segments(sums, stride, segments),
                          parts == 2 ? sum_of_segments(sums + pitch, stride, segments) : 0);

    // The result is missing if every value with a weight is. That is possible only where the sum is exactly 0, so only
    // then are the values looked at again. A result that has no weights at all stays 0.
    const long2 span = spans[place.remainder];
    bool present = total.x != 0 || total.y != 0;
    bool weighted = false;
    for (long i = span.x; i < span.y && !present; ++i) {
        const Division segment = divide_index(i, terms);
        const long row = first_row + segment.quotient * outputs * parts;
        const real2 weight = load_value(weights, row * terms + segment.remainder, parts);
        if (weight.x == 0 && weight.y == 0) continue;
        weighted = true;
        present = is_present(
            load_value(input, input_offset + (place.quotient * length + i) * inner + within.remainder, parts));
    }
    if (mean && present) total /= sum_of_segments(sums + lines, stride, segments);
    if (!is_present(total)) {
        report_overflow(overflow, overflow_slot);
        total = INFINITY;
    }
    store_value(output, output_offset + get_global_id(0), parts, weighted && !present ? (real2)NAN : total);
}
