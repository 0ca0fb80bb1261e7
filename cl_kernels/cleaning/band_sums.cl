// The series that `sum_band` of impulses.cl makes for each beam and polarisation, from the channels that are not
// masked. The first three are sums, scaled so that their noise is 1. The last is the plain mean of the spectrum.
// It makes the same series for each octave of the band too.

enum { UPPER_HALF, LOWER_HALF, WHOLE_BAND, BAND_MEAN };
STATIC_ASSERT(BAND_MEAN + 1 == BAND_SERIES, host_makes_room_for_every_band_series);

// Which octave holds a channel. `edges` is as Octaves::edges of src/stages/cleaning/octaves.h.
long octave_of(long channel, global const int* edges) {
    long octave = 0;
    while (channel >= edges[2 * octave + 2]) ++octave;
    return octave;
}
