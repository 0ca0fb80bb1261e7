# A filter along time whose weights fall by a factor of e every `decay` seconds.
params: {decay: 0.004, history: 20 ms}
stages:
  - id: smoothed
    use: kernel
    source: smooth.cl
    history: $history
    args: {decay: $decay}
    independent: [beam, pol, channel]
outputs: [smoothed]
