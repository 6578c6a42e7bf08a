# crackle run --topology own-operator.yaml --input RECORDING --out results
extends: composite
operators:
  new-loudest:
    operator: ./new-loudest.js
    writes: loudest
    marginDb: 3
