// What the kernels of the detectors share; see src/stages/cleaning/detector.h. A cell is one channel in one chunk of
// time, and a line is one beam and polarisation.

#include "views.cl"

// The two streams of a RunningLevel, measured before the samples were normalised.
#define STATISTICS VIEW(const float, running), VIEW(const float, chunks)
#define PASS_STATISTICS PASS(running), PASS(chunks)

// The parameters that follow a kernel's views. `row_size` is that of its first output.
#define CELL_PARAMETERS long row_size, global const int *excluded, long channels, long reach

// The cells of one line in one chunk.
typedef struct {
    long row;
    long first_cell;
    long channels;
    long reach;
    global const int* excluded;
} Spectrum;

// Where a work-item's cell is. `index` counts along the row of the output.
typedef struct {
    Spectrum spectrum;
    long line;
    long channel;
    long index;
} Place;

Place place_in(long first_row, CELL_PARAMETERS) {
    const Division element = divide_index(get_global_id(0), row_size);
    const Division line = divide_index(element.remainder, channels);
    const Place place = {{first_row + element.quotient, line.quotient * channels, channels, reach, excluded},
                         line.quotient,
                         line.remainder,
                         element.remainder};
    return place;
}

// This work-item's place in the output view `out`. Spare work-items get a row from the view's end on, and must return.
#define OWN_PLACE(out) place_in(out##_first, row_size, excluded, channels, reach)

typedef struct {
    // The running level and scale of the cell's channel, around the cell's time.
    float level;
    float scale;
    // The mean, the standard deviation and the number of the cell's own samples.
    float mean;
    float deviation;
    float count;
} Cell;

// Every field is NaN for a cell that is outside the data, masked by the user, missing or constant. All comparisons with
// such a cell are false, so it is neither found by a detector nor used as evidence.
Cell cell_at(STATISTICS, Spectrum spectrum, long channel) {
    const Cell none = {NAN, NAN, NAN, NAN, NAN};
    if (channel < 0 || channel >= spectrum.channels || spectrum.excluded[channel] || !HOLDS(running, spectrum.row))
        return none;
    const long index = spectrum.first_cell + channel;
    const float4 own = vload4(0, &IN_FRAMES(chunks, spectrum.row + spectrum.reach, 4 * index));
    const float2 around = vload2(0, &IN_FRAMES(running, spectrum.row, 2 * index));
    const Cell cell = {around.x, around.y, own.x, own.y, own.z};
    return isnan(own.x) ? none : cell;
}
