# Takes the median over channels out of each spectrum, which removes broadband interference and spares a narrow line.
# For more than 1024 channels, raise LOG_SIZE and make `group` 2^(LOG_SIZE - 5); until then the result is missing.
stages:
  - id: levelled
    use: kernel
    source: level.cl
    defines: {LOG_SIZE: 10}
    worker: group
    covers: [channel]
    group: 32
    independent: [beam, pol]
outputs: [levelled]
