# CrossMNA (Chu, Fan, Yao, Zhu, Huang and Bi, WWW 2019). See docs/baselines.md.
#   alignkit train crossmna data.dataset=networks/ACM-DBLP_0.2

data: {dataset: demo}

encoder: crossmna
noise_handler: none
matcher: nearest
names: none

trainer: {rounds: 6, steps_per_round: 50}
seed: 0
