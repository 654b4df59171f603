# MTransE (Chen, Tian, Yang and Zaniolo, IJCAI 2017). See docs/baselines.md.
#   alignkit train mtranse data.dataset=dbp15k/zh_en

data: {dataset: demo}
benchmark: {noise: 0.4, trusted_fraction: 0.5} # CPUGA's protocol

encoder: mtranse
noise_handler: none
matcher: nearest
names: none

trainer: {rounds: 6, steps_per_round: 40}
seed: 0
