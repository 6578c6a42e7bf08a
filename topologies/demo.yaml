# The simulated coupon of `crackle demo`, whose two sensors are known well enough to locate its sources.
extends: composite
profile: cfrp

operators:
  locate:
    positionsMetres: { 1: 0, 2: 0.2 }
    waveSpeedMps: 5000
