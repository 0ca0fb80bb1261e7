# Where in the band the power lies, at each moment. A dispersed burst pulls it downwards as it sweeps.
stages:
  - id: centroid
    use: kernel
    source: centroid.cl
    drop: [channel]
    unit: MHz
    worker: group
    group: 64
    independent: [beam, pol]
outputs: [centroid]
