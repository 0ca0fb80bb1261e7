# Raw voltages to a filterbank of fine channels, from a file or a pipe. See docs/spectrometer.md.
name: spectrometer
params:
  length: 1024     # points in a transform; real samples give half as many channels
  step: 100%       # from one window to the next; with a taper, 50% loses no signal
  taper: none      # hann, hamming or blackman keep a strong line out of distant channels
  integrate: 16    # spectra summed into one dump
  bins: all        # or the range kept, as {from: 0, to: 256} or {from: 10 MHz, to: 20 MHz}
  products: AABB   # the power of each polarisation; or I, IQUV, AABBCRCI
stages:
  - {id: fourier,  use: fft, from: input, length: $length, step: $step, taper: $taper}
  - {id: detect,   use: stokes, products: $products}
  - {id: dump,     use: aggregate, by: {time: $integrate}, op: sum}
  - {id: keep,     use: select, bin: $bins}
  - {id: spectrum, use: fine_channels}
outputs: [spectrum]
