data:
  dataset: null
  source: null
  target: null
  seeds: null
  trusted: null
  test: null
  answers: null
  source_nodes: null
  target_nodes: null
  source_attributes: null
  target_attributes: null
  directed: null
benchmark:
  train_fraction: null
  noise: 0.4
  trusted_fraction: 0.0
  fold: 1
encoder:
  name: propagation
  dim: 128
  steps: 3
  restart: 0.15
  relation_weight: 0.3
noise_handler:
  name: consensus
  rounds: 6
  final_rounds: 4
  max_rounds: 40
  candidates: 24
  effort: 600
  without: []
sampler:
  name: uniform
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
logger: csv
seed: 0
