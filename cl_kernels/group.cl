// Reductions over a work-group of any size, for users' kernels. Every work-item of the group must make the call, and
// each gets the result. `scratch` has one element for each work-item, and is free again on return. The order of the
// operations is fixed, so two runs agree bit for bit.

#define GROUP_REDUCTION(name, combine)                                                            \
    real name(real value, local real* scratch) {                                                  \
        const uint item = get_local_id(0);                                                        \
        scratch[item] = value;                                                                    \
        barrier(CLK_LOCAL_MEM_FENCE);                                                             \
        for (uint left = get_local_size(0); left > 1; left = (left + 1) / 2) {                    \
            const uint kept = (left + 1) / 2;                                                     \
            if (item + kept < left) scratch[item] = combine(scratch[item], scratch[item + kept]); \
            barrier(CLK_LOCAL_MEM_FENCE);                                                         \
        }                                                                                         \
        const real result = scratch[0];                                                           \
        barrier(CLK_LOCAL_MEM_FENCE);                                                             \
        return result;                                                                            \
    }

// Like fmin and fmax, it passes over a missing value; the result is missing only if all are.
real sum_of_present(real a, real b) {
    return isnan(a) ? b : isnan(b) ? a : a + b;
}

GROUP_REDUCTION(group_sum, sum_of_present)
GROUP_REDUCTION(group_min, fmin)
GROUP_REDUCTION(group_max, fmax)
