# IONE (Liu, Cheung, Li and Liao, IJCAI 2016). See docs/baselines.md.
#   alignkit train ione data.dataset=networks/ACM-DBLP_0.2

data: {dataset: demo}

encoder: ione
noise_handler: none
matcher: nearest
names: none

trainer: {rounds: 6, steps_per_round: 60}
seed: 0
