// Resamples series to the clock of a source that accelerates steadily, taking the nearest sample. Both ends stay in
// place, so a period keeps the value that it has at the middle. `curvatures` holds a tsamp / 2c for each trial.
// The output is [trial][series][time]; each work-group makes one piece of one series, for every trial of the call.

kernel void accelerate(global const float* input, long offset, long pitch, long samples, long series_count, long pieces,
                       global const float* curvatures, long first_trial, int trials, global float* output,
                       long output_offset) {
    const Division place = divide_index(get_group_id(0), pieces);
    global const float* series = input + offset + place.quotient * pitch;
    for (int turn = 0; turn < SAMPLES_EACH; ++turn) {
        const long time = (place.remainder * SAMPLES_EACH + turn) * get_local_size(0) + get_local_id(0);
        if (time >= samples) return;
        const float parabola = (float)time * (float)(time - samples);
        for (int trial = 0; trial < trials; ++trial) {
            const long source = time + convert_int_rte(curvatures[first_trial + trial] * parabola);
            output[output_offset + (trial * series_count + place.quotient) * samples + time] =
                series[clamp(source, 0L, samples - 1)];
        }
    }
}
