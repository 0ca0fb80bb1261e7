// A formula for each element. The host writes STATEMENTS, which leave the value in RESULT, and the PARAMETERS that they
// read. Whatever is computed from a missing value is missing, comparisons included.

#include "complex.cl"
#if KEEPS_DIGITS
#include "wide.cl"
#endif

#define POLE(value) noted(value, (value) != 0, &ordinary)
#define LOAD_REAL(value) noted((real)(value), isfinite((real)(value)), &ordinary)
#define LOAD_COMPLEX(value) ((real2)(LOAD_REAL((value).x), LOAD_REAL((value).y)))
#define LOAD_INDEX(value) ((value) < 0 ? (real)NAN : (real)(value))
#define WIDE_POLE(value) (POLE(wide_sign(value)), (value))
#define LOAD_WIDE_INDEX(value) ((value) < 0 ? widen(NAN) : wide_integer(value))
#define ORDERED(a, relation, b) verdict(wide_order(a, b) relation 0, wide_order(a, b), 0)
#define CHOOSE(condition, a, b) (isnan(condition) ? (a) * (real)NAN : (condition) != 0 ? (a) : (b))

// Passes `value` on, and clears `ordinary` unless it is an ordinary value. An infinite result is reported as an
// overflow only while `ordinary` is set: not where an input was infinite, nor where infinity is the answer, as for
// log(0).
real noted(real value, bool ordinary_value, bool* ordinary) {
    *ordinary = *ordinary && ordinary_value;
    return value;
}

long index_along(long element, long inner, long length) {
    return divide_index(divide_index(element, inner).quotient, length).remainder;
}

real if_present(real value, real a, real b) {
    return isunordered(a, b) ? (real)NAN : value;
}

real verdict(int holds, real a, real b) {
    return if_present(holds ? 1 : 0, a, b);
}

// One operand may settle a logical operator although the other is missing, as in `isnan(x) || x > 3`.
real both(real a, real b) {
    return a == 0 || b == 0 ? 0 : if_present(1, a, b);
}

real either(real a, real b) {
    return fabs(a) > 0 || fabs(b) > 0 ? 1 : if_present(0, a, b);
}

// The remainder takes the divisor's sign, as in NumPy.
real floored_remainder(real a, real b) {
    const real rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

real2 as_complex(real a) {
    return (real2)(a, 0);
}

// Both are scaled first, because the divisor's square may overflow where the quotient does not.
real2 complex_quotient(real2 a, real2 b) {
    const real scale = fmax(fabs(b.x), fabs(b.y));
    const real2 unit = b / scale;
    return complex_product(a / scale, conjugate(unit)) / squared_magnitude(unit);
}

kernel void map(global RESULT_TYPE* out, long out_offset, long out_pitch, long rows, long row_size,
                global uint* overflow, long overflow_slot PARAMETERS) {
    const long i = get_global_id(0);
    if (i >= rows * row_size) return;
    const Division place = divide_index(i, SERIES ? rows : row_size);
    const long row = SERIES ? place.remainder : place.quotient;
    const long element = SERIES ? place.quotient : place.remainder;
    bool ordinary = true;
    STATEMENTS
    out[out_offset + (SERIES ? element * out_pitch + row : i)] = RESULT;
    const real2 parts = (real2)(RESULT);
    if (ordinary && (isinf(parts.x) || isinf(parts.y))) report_overflow(overflow, overflow_slot);
}
