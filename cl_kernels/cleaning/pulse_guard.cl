// Tells a dispersed pulse from narrowband interference; see src/stages/cleaning/pulse_guard.h.

#include "detector.cl"

// How far a cell stands out in its own channel, in standard errors. That is the largest of three things: the distance
// of its mean from the running level, the excess of its standard deviation over the running scale, and a quarter of the
// level's step to the next chunk. The last is there because `normalize` interpolates the level, and so leaves a ramp in
// the chunks on either side of a step.
float excess(STATISTICS, Spectrum spectrum, long channel) {
    const Cell cell = cell_at(PASS_STATISTICS, spectrum, channel);
    float shift = fabs(cell.mean - cell.level);
    for (int side = -1; side <= 1; side += 2) {
        Spectrum beside = spectrum;
        beside.row += side;
        shift = fmax(shift, fabs(cell_at(PASS_STATISTICS, beside, channel).level - cell.level) / 4);
    }
    return sqrt(cell.count) * fmax(shift / cell.scale, M_SQRT2_F * (cell.deviation / cell.scale - 1));
}

// Whether at least half of the nearby channels have an excess above `needed` on a straight track through this cell. The
// track is `lag` chunks later at the furthest neighbour, and each channel may miss it by `slack` chunks. The loop ends
// as soon as the channels that are left could no longer make up a half.
bool is_track(STATISTICS, Spectrum spectrum, long channel, float needed, int lag, int slack) {
    const long stride = max(spectrum.channels / STEPS_IN_BAND, 1L);
    int balance = 0;
    for (int step = -NEIGHBOURS; step <= NEIGHBOURS && balance + NEIGHBOURS + 1 - step >= 0; ++step) {
        const long other = channel + step * stride;
        if (step == 0 || isnan(cell_at(PASS_STATISTICS, spectrum, other).mean)) continue;
        bool excited = false;
        Spectrum nearby = spectrum;
        for (int offset = -slack; offset <= slack && !excited; ++offset) {
            nearby.row = spectrum.row + lag * step / NEIGHBOURS + offset;
            excited = excess(PASS_STATISTICS, nearby, other) > needed;
        }
        balance += excited ? 1 : -1;
    }
    return balance >= 0;
}

// Whether a cell that is `surplus` above a detector's threshold is part of a pulse. A pulse of low DM lies within the
// running window in all the nearby channels, which one wide track covers. Slower pulses are tried on tracks two chunks
// apart, up to `longest_lag`.
bool is_broadband(STATISTICS, Spectrum spectrum, long channel, float surplus, int longest_lag) {
    // Noise passes 2.5 standard errors in only a few cells in a hundred, so it hardly ever fills half of a track. The
    // bar rises with the cell's own strength, so that faint neighbours cannot excuse a bright line. It rises only a
    // quarter as fast, since a pulse is not equally bright in all channels.
    const float needed = 2.5f + surplus / 4;
    bool found = is_track(PASS_STATISTICS, spectrum, channel, needed, 0, spectrum.reach - 1);
    for (int lag = spectrum.reach; lag <= abs(longest_lag) && !found; lag += 2)
        found = is_track(PASS_STATISTICS, spectrum, channel, needed, longest_lag < 0 ? -lag : lag, 1);
    return found;
}
