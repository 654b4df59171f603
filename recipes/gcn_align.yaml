# GCN-Align (Wang, Lv, Lan and Zhang, EMNLP 2018), on structure alone. See docs/baselines.md.
#   alignkit train gcn_align data.dataset=dbp15k/zh_en

data: {dataset: demo}
benchmark: {noise: 0.4, trusted_fraction: 0.5} # CPUGA's protocol

encoder:
  name: gcn
  layers: 2
  functionality: true
  margin: 3
  negatives: 5
  learning_rate: 0.05

noise_handler: none
sampler: uniform
matcher: nearest
names: none

trainer: {rounds: 10, steps_per_round: 12}
seed: 0
