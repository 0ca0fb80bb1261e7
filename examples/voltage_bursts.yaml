# Searches raw voltages for dispersed bursts, with no filterbank file in between. It works on a pipe too.
#
#   skymill run examples/voltage_bursts.yaml recording.dada
params:
  length: 512     # fine channels in each coarse one; half as many for real samples
  integrate: 16   # spectra in one sample of the search
  dm_max: 1000
stages:
  - {id: fourier,  use: pfb, from: input, length: $length}
  - {id: detect,   use: stokes, products: I}
  - {id: dump,     use: aggregate, by: {time: $integrate}, op: mean}
  - {id: spectrum, use: fine_channels}
  - {id: level,    use: normalize}
  - {id: clean,    use: flag}
  - {id: series,   use: dedisperse, dm_max: $dm_max}
  - {id: bursts,   use: single_pulse}
outputs: [bursts]
exports: [{from: bursts, format: csv}]
