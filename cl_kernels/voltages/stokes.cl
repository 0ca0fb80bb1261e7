// Stokes parameters and coherency products. It detects [outer][2][inner] voltages, complex if COMPLEX is set, as
// [outer][products][inner]. A work-item owns one pair A, B. Each product is the sum of |A|^2, |B|^2, Re(A* B) and Im(A*
// B), times its four `factors`.

#include "fft_windows.cl"

kernel void stokes(global const real* input, long input_offset, long outer, long inner, constant float4* factors,
                   int products, global real* output, long output_offset, global uint* overflow, long overflow_slot) {
    const Division place = divide_index(get_global_id(0), inner);
    if (place.quotient >= outer) return;
    const long first = input_offset + place.quotient * 2 * inner + place.remainder;
    const sample given_a = LOAD_SAMPLE(input, first);
    const sample given_b = LOAD_SAMPLE(input, first + inner);
    const real2 a = IS_PRESENT(given_a) ? AS_COMPLEX(given_a) : (real2)0;
    const real2 b = IS_PRESENT(given_b) ? AS_COMPLEX(given_b) : (real2)0;
    const real2 mixed = complex_product(conjugate(a), b);
    output += output_offset + place.quotient * products * inner + place.remainder;
    for (int i = 0; i < products; ++i) {
        const float4 f = factors[i];
        const real value = f.x * squared_magnitude(a) + f.y * squared_magnitude(b) + f.z * mixed.x + f.w * mixed.y;
        // A product is missing if it uses a voltage that is missing, and is kept if it needs only the other one.
        const bool crossed = f.z != 0 || f.w != 0;
        const bool lacking =
            (!IS_PRESENT(given_a) && (crossed || f.x != 0)) || (!IS_PRESENT(given_b) && (crossed || f.y != 0));
        output[i * inner] = lacking ? NAN : checked(value, overflow, overflow_slot);
    }
}
