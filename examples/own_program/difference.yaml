# `difference` is the stage that main.cpp registers.
stages:
  - {id: change, use: difference, lag: 50 ms}
  - {id: largest, use: aggregate, over: [time], op: max}
outputs: [change, largest]
