// This file is put before every program. ON_CPU is 1 on a CPU device; DOUBLE, where the host sets it to 1, makes `real`
// a double.

#if DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
typedef double2 real2;
#else
typedef float real;
typedef float2 real2;
#endif

// Stops the compilation unless `condition` holds. It checks, for example, that a structure has the size that the host
// gives it. `name` says what is checked, and appears in the compiler's message.
#define STATIC_ASSERT(condition, name) typedef char name[(condition) ? 1 : -1]

// A quotient and its remainder, of numbers that are not negative.
typedef struct {
    long quotient;
    long remainder;
} Division;

// 64-bit division is many times slower than 32-bit division on a GPU, and is seldom needed.
Division divide_index(long value, long divisor) {
    Division result;
    result.quotient = ((value | divisor) >> 32) == 0 ? (long)((uint)value / (uint)divisor) : value / divisor;
    result.remainder = value - result.quotient * divisor;
    return result;
}

// Tells the user that finite input gave a result too large for its type. The two arguments are `Work::overflow`.
void report_overflow(global uint* flags, long slot) {
    atomic_or(flags + slot, 1u);
}
