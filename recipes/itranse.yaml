# ITransE (Zhu, Xie, Liu and Sun, IJCAI 2017). See docs/baselines.md.
#   alignkit train itranse data.dataset=dbp15k/zh_en

data: {dataset: demo}
benchmark: {noise: 0.4, trusted_fraction: 0.5} # CPUGA's protocol

encoder: itranse
pseudo_labeler: {name: mutual, after: 4} # the iterative alignment
noise_handler: none
matcher: nearest
names: none

trainer: {rounds: 6, steps_per_round: 40}
seed: 0
