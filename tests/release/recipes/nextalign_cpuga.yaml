# NeXtAlign's encoder and sampler, with CPUGA deciding which seeds become anchors.
#   alignkit train recipes/nextalign_cpuga.yaml data.dataset=networks/ACM-DBLP_0.2

data:
  dataset: demo

benchmark:
  noise: 0.4              # the share of seeds that get one end replaced
  trusted_fraction: 0.5   # the share of the clean seeds that are known to be right

encoder:
  name: nextalign
  dim: 256
  attributes: true        # false ignores numeric node attributes, such as ACM-DBLP's
  columns: 256            # anchors that each node keeps; bounds the memory

noise_handler:
  name: cpuga

sampler:
  name: consistency_disparity

matcher:
  name: nearest

names: none

trainer:
  rounds: 8               # CPUGA judges every seed anew after each, with that seed hidden
  steps_per_round: 10

seed: 0
