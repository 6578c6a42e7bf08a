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
  damage: { optional: true }
  cutover:
  activity:
    stage: states
  locate:
    stage: states

  densenet:
    stage: diagnosis
  densenet-segments:
    operator: densenet
    of: segments
    stage: diagnosis
  pool: { optional: true }
  diagnosis-cutover:
    operator: cutover
    of: diagnoses

  # Each rule is an alarm of this name. The first four need no model.
  loud-hit: { operator: rule, watch: loud-hit, stage: states }
  surge: { operator: rule, watch: surge, stage: states }
  growth: { operator: rule, watch: growth, stage: states }
  level: { operator: rule, watch: level, stage: states }
  drift: { operator: rule, watch: drift }
  chain-change: { operator: rule, watch: chain-change, optional: true }
  severe-share: { operator: rule, watch: severe-share }
  novel-share: { operator: rule, watch: novel-share }
  severe-diagnoses: { operator: rule, watch: diagnosis-share }
  lifecycle:
    stage: states

# Set these for your site: the limits of loud-hit, surge, growth and drift follow from them.
budget:
  falseAlarmsPerMonth: 30
  sensors: 8
