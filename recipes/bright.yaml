# BRIGHT-U, a baseline of NeXtAlign: random walk scores to the anchors, and a ranking loss.
#   alignkit train bright data.dataset=networks/ACM-DBLP_0.2
# docs/baselines.md has its figures and where it departs from its authors' code.

data: {dataset: demo}

encoder: bright
noise_handler: none
sampler: hard
matcher: nearest
names: none

trainer: {rounds: 4, steps_per_round: 15}
seed: 0
