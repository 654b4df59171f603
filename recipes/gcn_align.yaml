# GCN-Align (Wang, Lv, Lan and Zhang, EMNLP 2018), on structure alone. See docs/baselines.md.
#   alignkit train gcn_align data.dataset=dbp15k/zh_en

data: {dataset: demo}
benchmark: {noise: 0.4, trusted_fraction: 0.5} # CPUGA's protocol

encoder:
  name: gcn
  dim: 400 # its authors' code has 200
  layers: 2
  functionality: true
  margin: 4
  negatives: 3
  own_negatives: 2 # that code draws its five from both graphs
  learning_rate: 0.08

noise_handler: none
sampler: uniform
matcher: nearest
names: none

trainer: {rounds: 10, steps_per_round: 12}
seed: 0
