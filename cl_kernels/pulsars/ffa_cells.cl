// A cell holds the best coarse boxcar within a CELLS_PER_BIN-th of a Fourier bin, as one word. The S/N takes the
// highest bits, so the maximum of such words is the best, whatever their order.

#define DUTY_BITS 6
#define PHASE_BITS 10
#define PLACE_BITS 7
#define DUTIES_PER_OCTAVE 6

typedef struct {
    float duty;
    // Of its middle, at the start of the series, in turns.
    float phase;
    // Its frequency within the cell, in steps of 2^-PLACE_BITS.
    uint place;
} CoarseBoxcar;

uint pack_cell(float snr, CoarseBoxcar boxcar) {
    // These are the 9 bits of a float that tell the numbers from 2 to 512 apart.
    const uint score = (as_uint(clamp(snr, 2.1f, 500.0f)) - as_uint(2.0f)) >> 17;
    const uint duty = min((uint)(0.5f - DUTIES_PER_OCTAVE * log2(boxcar.duty)), (1u << DUTY_BITS) - 1);
    const uint phase = (uint)(boxcar.phase * (1 << PHASE_BITS) + 0.5f) % (1 << PHASE_BITS);
    return ((score << DUTY_BITS | duty) << PHASE_BITS | phase) << PLACE_BITS | boxcar.place;
}
STATIC_ASSERT(9 + DUTY_BITS + PHASE_BITS + PLACE_BITS == 32, a_cell_is_one_word);

CoarseBoxcar unpack_cell(uint word) {
    CoarseBoxcar boxcar;
    boxcar.duty = exp2(-(float)((word >> (PHASE_BITS + PLACE_BITS)) % (1 << DUTY_BITS)) / DUTIES_PER_OCTAVE);
    boxcar.phase = (float)((word >> PLACE_BITS) % (1 << PHASE_BITS)) / (1 << PHASE_BITS);
    boxcar.place = word % (1 << PLACE_BITS);
    return boxcar;
}
