// Reduces groups of `factor` entries along the middle axis of [outer][available][inner], skipping NaN. The host sets
// one of MEAN, MINIMUM and MAXIMUM to 1, or none of them for a sum. With COMPLEX an element is a pair. A cell is one
// result. Sums use Kahan's compensated summation, so their error does not grow with their length.

#if COMPLEX
typedef real2 element;
#define IS_MISSING(value) (isnan((value).x) || isnan((value).y))
#define IS_FINITE(value) (isfinite((value).x) && isfinite((value).y))
#else
typedef real element;
#define IS_MISSING(value) isnan(value)
#define IS_FINITE(value) isfinite(value)
#endif

// A reduction in progress. `error` is what the sum has lost to rounding so far.
typedef struct {
    element value;
    element error;
    long count;
} Running;
STATIC_ASSERT(sizeof(Running) <= RUNNING_BYTES, host_makes_room_for_a_running_result);

Running nothing_yet(void) {
    const Running start = {(element)(MINIMUM ? INFINITY : MAXIMUM ? -INFINITY : 0.0f), (element)(0.0f), 0};
    return start;
}

void take(Running* running, element value, long count) {
#if MINIMUM
    running->value = fmin(running->value, value);
#elif MAXIMUM
    running->value = fmax(running->value, value);
#else
    const element added = value - running->error;
    const element sum = running->value + added;
    running->error = (sum - running->value) - added;
    running->value = sum;
#endif
    running->count += count;
}

// Where results go. With `counts`, a mean is left as a sum and a count, for the next axis to finish.
#define RESULT_PARAMETERS                                                                                              \
    global element *out, long out_offset, long out_outer, global real *counts, long counts_offset, global uint *flags, \
        long flag
#define RESULT_ARGUMENTS out, out_offset, out_outer, counts, counts_offset, flags, flag

void write_result(Running running, long outer, long within, RESULT_PARAMETERS) {
    const long at = outer * out_outer + within;
    element value = MEAN && counts == 0 ? running.value / (real)running.count : running.value;
    if (running.count == 0) {
        value = (element)(NAN);
    } else if (!IS_FINITE(value)) {
        report_overflow(flags, flag);
        if (IS_MISSING(value)) value = (element)(INFINITY);
    }
    out[out_offset + at] = value;
    if (counts != 0) counts[counts_offset + at] = running.count;
}

// A work-item takes every `pieces`-th entry of one cell, so that neighbours read neighbouring memory. The first `skip`
// entries of the first group came in earlier calls. With no `partials` it writes the results itself.
kernel void reduce(global const element* in, long in_offset, long in_outer, global const real* weights,
                   long weights_offset, long outer, long groups, long inner, long factor, long skip, long available,
                   long pieces, global Running* partials, RESULT_PARAMETERS) {
    Division within = {get_global_id(0), 0};
    if (inner > 1) within = divide_index(within.quotient, inner);
    Division piece = {within.quotient, 0};
    if (pieces > 1) piece = divide_index(piece.quotient, pieces);
    const Division group = divide_index(piece.quotient, groups);
    if (group.quotient >= outer) return;

    const long first = max(group.remainder * factor - skip, 0L) + piece.remainder;
    const long end = min((group.remainder + 1) * factor - skip, available);
    const long start = group.quotient * in_outer + within.remainder;
    Running running = nothing_yet();
#if !ON_CPU
#pragma unroll 4
#endif
    for (long at = start + first * inner; at < start + end * inner; at += pieces * inner) {
        const element value = in[in_offset + at];
        if (!IS_MISSING(value)) take(&running, value, MEAN && weights != 0 ? (long)weights[weights_offset + at] : 1);
    }
    if (partials == 0) {
        write_result(running, group.quotient, group.remainder * inner + within.remainder, RESULT_ARGUMENTS);
    } else {
        partials[(piece.remainder * outer * groups + piece.quotient) * inner + within.remainder] = running;
    }
}

// A work-item joins the pieces of one cell. The first group goes on from `carried`, if there is one. The first
// `complete` groups are written; the one after them is left in `carry`.
kernel void join(global const Running* partials, long outer, long groups, long inner, long pieces, long complete,
                 global const Running* carried, global Running* carry, RESULT_PARAMETERS) {
    const long cell = get_global_id(0);
    const Division within = divide_index(cell, inner);
    const Division group = divide_index(within.quotient, groups);
    if (group.quotient >= outer) return;

    const long column = group.quotient * inner + within.remainder;
    Running running = nothing_yet();
    if (carried != 0 && group.remainder == 0) running = carried[column];
    for (long piece = 0; piece < pieces; ++piece) {
        const Running partial = partials[piece * outer * groups * inner + cell];
        take(&running, partial.value, partial.count);
    }
    if (group.remainder < complete) {
        write_result(running, group.quotient, group.remainder * inner + within.remainder, RESULT_ARGUMENTS);
    } else {
        carry[column] = running;
    }
}

// A Running with a shorter count, which takes less memory between calls.
typedef struct {
    element value;
    element error;
    uint count;
} Carried;
STATIC_ASSERT(sizeof(Carried) <= CARRIED_BYTES, host_makes_room_for_a_carried_result);

// This is for rows so long that one of them keeps a device busy. A work-item takes one column through all `rows`, of
// which the first is number `skip` of its group. An unfinished group waits in `carry`, unless this is the `last` call.
kernel void accumulate(global const element* in, long in_offset, long columns, long rows, long factor, long skip,
                       int resume, int last, global Carried* carry, RESULT_PARAMETERS) {
    const long column = get_global_id(0);
    if (column >= columns) return;
    Running running = nothing_yet();
    if (resume) {
        const Carried carried = carry[column];
        running.value = carried.value;
        running.error = carried.error;
        running.count = carried.count;
    }
    long group = 0;
    for (long row = 0; row < rows; ++row) {
        const element value = in[in_offset + row * columns + column];
        if (!IS_MISSING(value)) take(&running, value, 1);
        if (++skip < factor) continue;
        write_result(running, 0, group++ * columns + column, RESULT_ARGUMENTS);
        running = nothing_yet();
        skip = 0;
    }
    if (last) {
        write_result(running, 0, column, RESULT_ARGUMENTS);
    } else if (skip > 0) {
        const Carried carried = {running.value, running.error, (uint)running.count};
        carry[column] = carried;
    }
}
