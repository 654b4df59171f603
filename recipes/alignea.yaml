# AlignEA (Sun, Hu, Zhang and Qu, IJCAI 2018). See docs/baselines.md.
#   alignkit train alignea data.dataset=dbp15k/zh_en

data: {dataset: demo}
benchmark: {noise: 0.4, trusted_fraction: 0.5} # CPUGA's protocol

encoder: alignea
noise_handler: none
matcher: nearest
names: none

trainer: {rounds: 8, steps_per_round: 50}
seed: 0
