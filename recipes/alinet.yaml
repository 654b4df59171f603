# AliNet (Sun, Wang, Hu, Chen, Dai, Zhang and Qu, AAAI 2020). See docs/baselines.md.
#   alignkit train alinet data.dataset=dbp15k/zh_en

data: {dataset: demo}
benchmark: {noise: 0.4, trusted_fraction: 0.5} # CPUGA's protocol

encoder: {name: alinet, dim: 96, relation_weight: 0.6}
sampler: {name: hard, pool: 100}
noise_handler: none
matcher: csls # as in its authors' code
names: none

trainer: {rounds: 6, steps_per_round: 12}
seed: 0
