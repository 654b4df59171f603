# CPUGA-KE: the encoder of the cpuga recipe, which believes every seed. See docs/baselines.md.
#   alignkit train cpuga_ke data.dataset=dbp15k/zh_en

data: {dataset: demo}
benchmark: {noise: 0.4, trusted_fraction: 0.5} # CPUGA's protocol

encoder:
  name: gcn
  layers: 3
  margin: 4
  learning_rate: 0.05
  dropout: 0.3
  negatives: 1
  own_negatives: 2

noise_handler: none
sampler: {name: hard, pool: 300}
matcher: nearest
names: none

trainer: {rounds: 10, steps_per_round: 12}
seed: 0
