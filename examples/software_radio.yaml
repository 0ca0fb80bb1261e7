# The 21 cm hydrogen line with a cheap software radio, which pipes unsigned 8-bit I/Q. Ctrl-C ends the run.
#
#   rtl_sdr -f 1420405752 -s 2400000 - | skymill run examples/software_radio.yaml -
#
# It writes stdin.software_radio.h5 and a .fil beside it. Keep `tuning` and `rate` the same as -f and -s.
params:
  tuning: 1420.405752 MHz
  rate: 2.4 MHz
  channels: 1024
  integrate: 2344   # spectra in a dump: one second
input: {format: raw, type: cuint8, sample_rate: $rate, fch1: $tuning}
stages:
  - {id: fourier,  use: pfb, from: input, length: $channels, taps: 4}
  - {id: power,    use: power}
  - {id: dump,     use: aggregate, by: {time: $integrate}, op: mean}
  - {id: spectrum, use: fine_channels}
outputs: [spectrum]
exports: [{from: spectrum, format: fil}]
