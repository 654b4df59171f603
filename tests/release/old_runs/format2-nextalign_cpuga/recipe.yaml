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
  name: nextalign
  dim: 4
  model: full
  attributes: true
  attribute_weight: 0.4
  columns: 256
  restart: 0.15
  walk_length: 5
  power: 0.4
  centre: true
  alpha: 0.5
  relgcn_weight: 0.1
  score: dot
  sharpness: 10.0
  cross_weight: 0.3
  pair_weight: 0.5
  learning_rate: 0.003
  batch_size: 128
  negatives: 20
noise_handler:
  name: cpuga
  curriculum: true
  least_confidence: 0.5
  start_quantile: 0.5
  a: null
  b: null
  c: null
  prior: null
  prior_steps: 20
  prior_learning_rate: 0.05
  hidden:
  - 4
  add_score: true
  steps: 30
  learning_rate: 0.005
  weight_decay: 4.0
  positives: 128
  unlabelled: 512
sampler:
  name: consistency_disparity
  pool: 128
  temperature: 0.5
  contexts: 2
pseudo_labeler: null
matcher:
  name: nearest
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
  holdout: 0.3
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
