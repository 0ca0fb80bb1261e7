# Periodic signals and noise statistics of every beam: the first look at a recording.
name: survey
params:
  length: 2048    # samples in each transform; longer resolves finer frequencies and slower periods
  step: 50%       # from one transform to the next
  window: 10 s    # the span of each set of statistics
  peaks: 16       # the strongest bins kept for each beam
stages:
  - {id: fourier,  use: fft, from: input, length: $length, step: $step, detrend: mean}
  - {id: power,    use: power}
  - {id: spectrum, use: aggregate, over: [time, channel], op: sum}
  - {id: peaks,    use: sort, along: bin, order: descending, keep: $peaks}
  - id: stats
    use: metrics
    from: input
    window: $window
    metrics: [min, max, mean, std, median, mad, p25, p75]
outputs: [spectrum, peaks, stats]
