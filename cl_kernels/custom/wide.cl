// Double precision for a kernel whose `real` is a float. Where HARDWARE_DOUBLES is 0, a `wide` is the bits of an IEEE
// double, and integers do the arithmetic: it rounds as the hardware does, but takes subnormal numbers for 0.

#if HARDWARE_DOUBLES

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double wide;

#define WIDE(bits) as_double(bits)
#define widen(a) ((double)(a))
#define narrow(a) ((float)(a))
#define wide_negative(a) (-(a))
#define wide_abs(a) fabs(a)
#define wide_fmod(a, b) fmod(a, b)
#define wide_trunc(a) trunc(a)

wide wide_sum(wide a, wide b) {
    return a + b;
}

wide wide_product(wide a, wide b) {
    return a * b;
}

wide wide_quotient(wide a, wide b) {
    return a / b;
}

float wide_order(wide a, wide b) {
    return a < b ? -1.0f : a > b ? 1.0f : a == b ? 0.0f : NAN;
}

#else

typedef ulong wide;

#define WIDE(bits) (bits)
#define SIGN_BIT 0x8000000000000000UL
#define INFINITE_BITS 0x7ff0000000000000UL
#define LEADING_BIT 0x0010000000000000UL
#define wide_negative(a) ((a) ^ SIGN_BIT)
#define wide_abs(a) ((a) & ~SIGN_BIT)

// Neither 0, infinite nor NaN. Such a number is its digits times 2 to its exponent.
bool is_normal(wide a) {
    return wide_abs(a) >= LEADING_BIT && wide_abs(a) < INFINITE_BITS;
}

ulong digits_of(wide a) {
    return (a & (LEADING_BIT - 1)) | LEADING_BIT;
}

int exponent_of(wide a) {
    return (int)(wide_abs(a) >> 52) - 1075;
}

// The nearest to digits * 2^exponent, with ties to even. A caller that dropped any bits sets the lowest one.
wide rounded(ulong sign_bit, ulong digits, int exponent) {
    const int shift = (int)clz(digits);
    const int biased = exponent - shift + 11 + 1075;
    if (digits == 0 || biased <= 0) return sign_bit;
    if (biased >= 0x7ff) return sign_bit | INFINITE_BITS;
    const ulong kept = digits << shift >> 11;
    const ulong rest = (digits << shift) & 0x7ff;
    return sign_bit | (((ulong)(biased - 1) << 52) + kept + (rest + (kept & 1) > 0x400 ? 1 : 0));
}

wide widen(float a) {
    const uint bits = as_uint(a);
    const ulong sign_bit = (ulong)(bits >> 31) << 63;
    const int biased = (int)(bits >> 23 & 0xff);
    const ulong fraction = bits & 0x7fffff;
    if (biased == 0xff) return sign_bit | INFINITE_BITS | fraction << 29;
    return biased == 0 ? rounded(sign_bit, fraction, -149) : rounded(sign_bit, fraction | 0x800000, biased - 150);
}

// Where an operand is 0, infinite or NaN, only the sign of the other matters, and floats give the answer.
float stand_in(wide a) {
    const ulong bits = wide_abs(a);
    const float size = is_normal(a) ? 1.0f : bits < LEADING_BIT ? 0.0f : bits == INFINITE_BITS ? INFINITY : NAN;
    return a & SIGN_BIT ? -size : size;
}

float narrow(wide a) {
    return is_normal(a) ? stand_in(a) * ldexp(convert_float_rte(digits_of(a)), exponent_of(a)) : stand_in(a);
}

wide wide_sum(wide a, wide b) {
    const wide larger = wide_abs(a) < wide_abs(b) ? b : a;
    const wide smaller = a ^ b ^ larger;
    if (!is_normal(larger)) return widen(stand_in(a) + stand_in(b));
    if (!is_normal(smaller)) return larger;
    const int shift = min(exponent_of(larger) - exponent_of(smaller), 63);
    const ulong all = digits_of(smaller) << 10;
    const ulong aligned = all >> shift | (all >> shift << shift != all ? 1 : 0);
    const ulong digits = (digits_of(larger) << 10) + ((a ^ b) & SIGN_BIT ? -aligned : aligned);
    return digits == 0 ? 0 : rounded(larger & SIGN_BIT, digits, exponent_of(larger) - 10);
}

wide wide_product(wide a, wide b) {
    if (!is_normal(a) || !is_normal(b)) return widen(stand_in(a) * stand_in(b));
    const ulong x = digits_of(a) << 11;
    const ulong y = digits_of(b) << 11;
    return rounded((a ^ b) & SIGN_BIT, mul_hi(x, y) | (x * y != 0 ? 1 : 0), exponent_of(a) + exponent_of(b) + 42);
}

// Long division, with as many bits in a step as 64 leave room for.
wide wide_quotient(wide a, wide b) {
    if (!is_normal(a) || !is_normal(b)) return widen(stand_in(a) / stand_in(b));
    ulong digits = 0;
    ulong rest = digits_of(a);
    for (int i = 0; i < 6; ++i) {
        const ulong next = (rest << 10) / digits_of(b);
        digits = (digits << 10) + next;
        rest = (rest << 10) - next * digits_of(b);
    }
    return rounded((a ^ b) & SIGN_BIT, digits | (rest != 0 ? 1 : 0), exponent_of(a) - exponent_of(b) - 60);
}

wide wide_fmod(wide a, wide b) {
    if (isnan(fmod(stand_in(a), stand_in(b)))) return widen(NAN);
    if (wide_abs(a) < wide_abs(b)) return a;
    ulong rest = digits_of(a) % digits_of(b);
    for (int left = exponent_of(a) - exponent_of(b); left > 0; left -= 11) {
        rest = (rest << min(left, 11)) % digits_of(b);
    }
    return rounded(a & SIGN_BIT, rest, exponent_of(b));
}

wide wide_trunc(wide a) {
    const int fraction_bits = -exponent_of(a);
    return fraction_bits <= 0 ? a : fraction_bits > 52 ? a & SIGN_BIT : a >> fraction_bits << fraction_bits;
}

float wide_order(wide a, wide b) {
    if (isunordered(stand_in(a), stand_in(b))) return NAN;
    const long x = a & SIGN_BIT ? -(long)wide_abs(a) : (long)a;
    const long y = b & SIGN_BIT ? -(long)wide_abs(b) : (long)b;
    return x < y ? -1.0f : x > y ? 1.0f : 0.0f;
}

#endif

// `wide_order` is -1, 0 or 1 as `a` is below, at or above `b`, and NaN if either is.
float wide_sign(wide a) {
    return wide_order(a, widen(0.0f));
}

wide wide_difference(wide a, wide b) {
    return wide_sum(a, wide_negative(b));
}

wide wide_integer(int a) {
    return wide_sum(widen((float)(a & ~0xfff)), widen((float)(a & 0xfff)));
}

wide wide_floor(wide a) {
    const wide whole = wide_trunc(a);
    return wide_order(whole, a) > 0 ? wide_sum(whole, widen(-1.0f)) : whole;
}

// To the nearest whole number, with ties to even: a sum with 2^52 has no room for a fraction.
wide wide_round(wide a) {
    const wide large = widen(copysign(0x1p52f, wide_sign(a)));
    return wide_order(wide_abs(a), wide_abs(large)) < 0 ? wide_difference(wide_sum(a, large), large) : a;
}

// With the divisor's sign, as in NumPy.
wide wide_remainder(wide a, wide b) {
    const wide rest = wide_fmod(a, b);
    return wide_sign(rest) * wide_sign(b) < 0 ? wide_sum(rest, b) : rest;
}

// `a` where `which` is not 0, else `b`; missing if `which` is.
wide wide_choice(float which, wide a, wide b) {
    return isnan(which) ? widen(NAN) : which != 0 ? a : b;
}

wide wide_max(wide a, wide b) {
    return wide_choice(wide_order(a, b) + 1, a, b);
}

wide wide_min(wide a, wide b) {
    return wide_choice(wide_order(a, b) + 1, b, a);
}

// Newton's method doubles the digits of the float's root at each step.
wide wide_sqrt(wide a) {
    const float first = sqrt(narrow(a));
    wide root = widen(first);
    for (int i = 0; i < 2 && isnormal(first); ++i) {
        root = wide_product(wide_sum(root, wide_quotient(a, root)), widen(0.5f));
    }
    return root;
}

// By repeated squaring where the exponent is a small whole number; otherwise in single precision.
wide wide_power(wide base, wide exponent) {
    const float rough = narrow(exponent);
    if (isunordered(wide_sign(base), rough)) return widen(NAN);
    if (rough != rint(rough) || fabs(rough) > 1024) return widen(pow(narrow(base), rough));
    wide power = widen(1.0f);
    for (int left = (int)fabs(rough); left > 0; left >>= 1) {
        if (left & 1) power = wide_product(power, base);
        base = wide_product(base, base);
    }
    return rough < 0 ? wide_quotient(widen(1.0f), power) : power;
}

// The same angle, from -pi to pi, where a float holds it well.
float wide_phase(wide radians) {
    const wide turn = WIDE(0x401921fb54442d18UL);
    const wide per_turn = WIDE(0x3fc45f306dc9c883UL);
    return narrow(wide_difference(radians, wide_product(wide_round(wide_product(radians, per_turn)), turn)));
}

typedef struct {
    wide x;
    wide y;
} wide2;

wide2 wide_complex(wide x, wide y) {
    const wide2 pair = {x, y};
    return pair;
}

wide2 widen2(float2 a) {
    return wide_complex(widen(a.x), widen(a.y));
}

float2 narrow2(wide2 a) {
    return (float2)(narrow(a.x), narrow(a.y));
}

wide2 wide2_negative(wide2 a) {
    return wide_complex(wide_negative(a.x), wide_negative(a.y));
}

wide2 wide2_sum(wide2 a, wide2 b) {
    return wide_complex(wide_sum(a.x, b.x), wide_sum(a.y, b.y));
}

wide2 wide2_product(wide2 a, wide2 b) {
    return wide_complex(wide_difference(wide_product(a.x, b.x), wide_product(a.y, b.y)),
                        wide_sum(wide_product(a.x, b.y), wide_product(a.y, b.x)));
}

wide2 wide2_quotient(wide2 a, wide2 b) {
    const wide2 scaled = wide2_product(a, wide_complex(b.x, wide_negative(b.y)));
    const wide size = wide_sum(wide_product(b.x, b.x), wide_product(b.y, b.y));
    return wide_complex(wide_quotient(scaled.x, size), wide_quotient(scaled.y, size));
}
