# Concrete, as in the DenseNet paper: a 40 dB threshold, and sensors that resonate at 55 kHz.
extends: composite

operators:
  detect:
    detector: amplitude
    thresholdDb: 40
    event:
      spectrumMaxHz: 125000

# The paper ties no band to a kind of damage. These only place a peak against the sensors' operating range,
# and none is severe until an engineer says so.
profile:
  name: concrete
  floorHz: 5000
  modes:
    - { name: low band, fromHz: 5000, toHz: 35000 }
    - { name: sensor band, fromHz: 35000, toHz: 65000 }
    - { name: high band, fromHz: 65000, toHz: 125000 }
