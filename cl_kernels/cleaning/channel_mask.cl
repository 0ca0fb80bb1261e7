// Joins the detectors' masks into one that has a bit for each reason; see src/stages/cleaning/channel_mask.h. The host
// defines FOR_EACH_DETECTOR(DO) as `DO(name, bit)` for each detector that is on.

#include "detector.cl"

#define MASK_PARAMETER(name, bit) VIEW(const int, name),
#define ADD_REASON(name, bit) reasons |= IN_FRAMES(name, row, own.index) ? bit : 0;

// A cell that is missing, dead or masked by the user has no other reason. `counts` gets its number of usable samples.
kernel void join_masks(STATISTICS, FOR_EACH_DETECTOR(MASK_PARAMETER) VIEW(int, mask), VIEW(float, counts),
                       CELL_PARAMETERS) {
    const Place own = OWN_PLACE(mask);
    const long row = own.spectrum.row;
    if (row >= mask_end) return;
    const float4 chunk = vload4(0, &IN_FRAMES(chunks, row + reach, 4 * own.index));
    const bool usable = !isnan(chunk.x);
    const bool present = chunk.w != 0;
    int reasons = (excluded[own.channel] ? USER : 0) | (usable ? 0 : present ? DEAD : MISSING);
    if (reasons == 0) {
        FOR_EACH_DETECTOR(ADD_REASON)
    }
    IN_FRAMES(mask, row, own.index) = reasons;
    IN_FRAMES(counts, row, own.index) = chunk.z;
}
