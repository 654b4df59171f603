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
  trusted_fraction: 0.5
  fold: 1
encoder:
  name: gcn
  learning_rate: 0.05
  batch_size: 4096
  negatives: 1
  margin: 4.0
  dim: 4
  layers: 3
  aggregation: mean
  weights: false
  activation: none
  normalize: true
  functionality: false
  dropout: 0.3
  own_negatives: 2
noise_handler:
  name: rea
  corruptions: 10
  hidden: 4
  learning_rate: 0.01
  weight_decay: 0.03
  alternations: 5
  steps: 5
  batch_size: 128
  threshold: 0.4
  negatives: generator
  add_score: false
sampler:
  name: hard
  pool: 300
pseudo_labeler: null
matcher:
  name: csls
  neighbours: 10
names: none
comparators: null
fields:
  kinds: {}
  pairs: {}
  ignore: []
  types: []
overlap: null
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
  validation_share: 0.0
  patience: null
  keep_best: null
  gradient_clip_val: null
  callbacks: []
  loggers: []
  from_run: null
logger: csv
seed: 0
