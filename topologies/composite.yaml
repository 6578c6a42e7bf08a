# Fibre composites, as in the autoencoder paper, with a topic after every operator.
operators:
  fft:
    stage: signal
  detect:

  encode:
    stage: states
  assign:
  markov:
  cutover:

  densenet:
    stage: diagnosis
  diagnosis-cutover:
    operator: cutover
    of: diagnoses
