# Fibre composites, as in the autoencoder paper, with a topic after every operator.
operators:
  fft:
    stage: signal
  detect:
  segment:

  encode:
    stage: states
  assign:
  markov:
  cutover:

  densenet:
    stage: diagnosis
  densenet-segments:
    operator: densenet
    of: segments
    stage: diagnosis
  diagnosis-cutover:
    operator: cutover
    of: diagnoses
