# Each channel in units of its own noise, with spikes cut down to `limit`.
params: {limit: 3.0}
stages:
  - {id: stats, use: metrics, window: all, metrics: [median, mad]}
  - id: scaled
    use: map
    from: [input, stats.median, stats.mad]
    inputs: [x, median, mad]
    expr: "(x - median) / (1.4826 * mad)"
  - {id: clipped, use: kernel, source: clip.cl, entry: clip, args: {limit: $limit}}
outputs: [clipped]
