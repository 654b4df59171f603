# MuGNN (Cao, Liu, Li, Liu, Li and Chua, ACL 2019). See docs/baselines.md.
#   alignkit train mugnn data.dataset=dbp15k/zh_en

data: {dataset: demo}
benchmark: {noise: 0.4, trusted_fraction: 0.5} # CPUGA's protocol

encoder: {name: mugnn, edges: 16384, relation_weight: 4}
sampler: {name: hard, pool: 100}
noise_handler: none
matcher: nearest
names: none

trainer: {rounds: 8, steps_per_round: 18}
seed: 0
