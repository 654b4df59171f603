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
  trusted_fraction: 0.5
  fold: 1
encoder:
  name: gcn
  learning_rate: 0.03
  batch_size: 4096
  negatives: 2
  margin: 4.0
  dim: 4
  layers: 2
  aggregation: mean
  weights: false
  activation: none
  normalize: true
  functionality: false
noise_handler:
  name: rea
  corruptions: 10
  hidden: 4
  learning_rate: 0.01
  weight_decay: 0.03
  alternations: 5
  steps: 5
  batch_size: 128
  threshold: 0.3
  negatives: generator
sampler:
  name: hard
  pool: 30
matcher:
  name: csls
  neighbours: 10
names: none
trainer:
  accelerator: cpu
  devices: 1
  num_nodes: 1
  precision: 32
  rounds: 2
  steps_per_round: 2
  holdout: 0.2
  rejoin_rounds: 0
  checkpoint_every: 1
logger: csv
seed: 0
