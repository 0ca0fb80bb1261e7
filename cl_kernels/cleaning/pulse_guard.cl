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

// The channels that a cell is compared with: `count` on each side, `stride` apart.
typedef struct {
    int count;
    int stride;
} Neighbours;

// As PulseGuard on the host.
typedef struct {
    Neighbours wide;
    Neighbours narrow;
    int longest_lag;
} Guard;

#define GUARD_PARAMETERS int wide_count, int wide_stride, int narrow_count, int narrow_stride, int longest_lag
#define GIVEN_GUARD \
    { {wide_count, wide_stride}, {narrow_count, narrow_stride}, longest_lag }

// Whether at least half of the neighbours have an excess above `needed` on a straight track through this cell. The
// track is `lag` chunks later at the furthest neighbour, and each channel may miss it by `slack` chunks. The loop ends
// as soon as the channels that are left could no longer make up a half.
bool is_track(STATISTICS, Spectrum spectrum, long channel, Neighbours neighbours, float needed, int lag, int slack) {
    int balance = 0, seen = 0;
    for (int step = -neighbours.count; step <= neighbours.count && balance + neighbours.count + 1 - step >= 0; ++step) {
        const long other = channel + step * neighbours.stride;
        if (step == 0 || isnan(cell_at(PASS_STATISTICS, spectrum, other).mean)) continue;
        bool excited = false;
        Spectrum nearby = spectrum;
        for (int offset = -slack; offset <= slack && !excited; ++offset) {
            nearby.row = spectrum.row + lag * step / neighbours.count + offset;
            excited = excess(PASS_STATISTICS, nearby, other) > needed;
        }
        balance += excited ? 1 : -1;
        ++seen;
    }
    return balance >= 0 && seen > 0;
}

// Whether the channel has no excess above `needed` this many chunks before and after the cell, and has the same level
// at both times.
bool is_brief(STATISTICS, Spectrum spectrum, long channel, float needed, int distance) {
    Spectrum before = spectrum, after = spectrum;
    before.row -= distance;
    after.row += distance;
    const Cell early = cell_at(PASS_STATISTICS, before, channel);
    const float step = fabs(cell_at(PASS_STATISTICS, after, channel).level - early.level);
    return !(excess(PASS_STATISTICS, before, channel) > needed || excess(PASS_STATISTICS, after, channel) > needed ||
             step * sqrt(early.count) > needed * early.scale);
}

// Whether a cell that is `surplus` above a detector's threshold may be part of a pulse.
bool may_be_pulse(STATISTICS, Spectrum spectrum, long channel, float surplus, Guard guard) {
    // Noise passes 2.5 standard errors in only a few cells in a hundred, so it hardly ever fills half of a track. The
    // bar rises with the cell's own strength, so that faint neighbours cannot excuse a bright line. It rises only a
    // quarter as fast, since a pulse is not equally bright in all channels. Over the wide neighbourhood it rises still
    // more slowly, since scintillation may make a few of its channels ten times as bright as the rest.
    const float needed = 2.5f + surplus / 4;
    const float needed_widely = fmin(needed, 2.5f + sqrt(surplus));
    const int sign = guard.longest_lag < 0 ? -1 : 1;
    const int span = guard.narrow.count * guard.narrow.stride;
    // The first wide track covers every pulse that lies within the running window in all its channels. The other tracks
    // are two chunks apart. A slow pulse is also smeared within its own channel, and so is less brief.
    bool found = is_track(PASS_STATISTICS, spectrum, channel, guard.wide, needed_widely, 0, spectrum.reach - 1);
    for (int lag = 0; lag <= abs(guard.longest_lag) && !found; lag += 2) {
        found = is_track(PASS_STATISTICS, spectrum, channel, guard.narrow, needed, sign * lag, 1) &&
                is_brief(PASS_STATISTICS, spectrum, channel, needed + 2, BRIEF_CHUNKS + lag / span);
        if (!found && lag + 1 >= spectrum.reach)
            found = is_track(PASS_STATISTICS, spectrum, channel, guard.wide, needed_widely, sign * lag, 1);
    }
    return found;
}
