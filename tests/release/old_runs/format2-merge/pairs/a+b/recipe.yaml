data:
  dataset: null
  source: null
  target: null
  seeds: null
  trusted: null
  test: null
  validation: null
  answers: null
  source_nodes: null
  target_nodes: null
  source_attributes: null
  target_attributes: null
  scores: null
  directed: null
benchmark:
  train_fraction: null
  noise: 0.4
  trusted_fraction: 0.0
  fold: 1
encoder: null
noise_handler: null
sampler:
  name: uniform
pseudo_labeler: null
matcher:
  name: consensus
  rounds: 6
  final_rounds: 4
  max_rounds: 40
  candidates: 24
  effort: 600
  without: []
  prior: 0.25
names: text
comparators: null
fields:
  kinds: {}
  pairs: {}
  ignore: []
  types: []
overlap: null
trainer:
  accelerator: auto
  devices: 1
  num_nodes: 1
  precision: 32
  rounds: 10
  steps_per_round: 20
  holdout: 0.3
  rejoin_rounds: 2
  checkpoint_every: 1
  validation_share: 0.0
  patience: null
  keep_best: null
  gradient_clip_val: null
  callbacks: []
  loggers: []
  from_run: null
logger: csv
seed: 0
