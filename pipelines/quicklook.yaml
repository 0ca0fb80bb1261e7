# A waterfall and a bandpass of any recording, of power or of voltages. Add --report to see them.
name: quicklook
params:
  times: 1024     # the most columns of the waterfall
  channels: 1024  # its most rows; voltages are split into about so many channels
stages:
  - {id: power,     use: detect, from: input, channels: $channels}
  - {id: waterfall, use: aggregate, into: {time: $times, channel: $channels}, op: mean}
  - {id: bandpass,  use: aggregate, from: power, over: [time], op: mean}
outputs: [waterfall, bandpass]
