# Folds a known pulsar: skymill run fold FILE --set period=89.37ms --set dm=68
name: fold
params:
  period:          # topocentric, at the middle of the recording
  dm:              # not needed for a series that is already dedispersed
  acceleration: 0  # m/s^2
  refine: true     # false folds at exactly the values given
  mask: []         # channels to leave out, as in [17, {from: 1520 MHz, to: 1560 MHz}]
stages:
  - {id: total, use: intensity, from: input}
  - {id: level, use: normalize}
  - {id: clean, use: flag, channels: $mask}
  - {id: pulsars, use: fold, period: $period, dm: $dm, acceleration: $acceleration, refine: $refine}
outputs: [pulsars, {folds: pulsars.folds}, {flagging: clean.record}]
exports:
  - {from: pulsars, format: csv}
  - {from: folds, format: bestprof}
