# NetTrans (Zhang, Tong, Xia, Xiong and Xu, KDD 2020). See docs/baselines.md.
#   alignkit train nettrans data.dataset=networks/ACM-DBLP_0.2

data: {dataset: demo}

encoder: nettrans
sampler: hard
noise_handler: none
matcher: nearest
names: none

trainer: {rounds: 4, steps_per_round: 10}
seed: 0
