# NeXtAlign: network alignment from each node's position relative to clean anchors.
#   alignkit train recipes/nextalign.yaml data.dataset=networks/phone-email_0.2

data:
  dataset: demo           # a network's own split into anchors and test pairs is used

encoder:
  name: nextalign
  dim: 256
  attributes: true        # false ignores numeric node attributes, such as ACM-DBLP's
  columns: 256            # anchors that each node keeps; bounds the memory

noise_handler:
  name: none              # believe every seed; see nextalign_cpuga for seeds that may be wrong

sampler:
  name: consistency_disparity

matcher:
  name: nearest

names: none

trainer:
  rounds: 4               # a fixed length: no epoch is chosen on test pairs
  steps_per_round: 30

seed: 0
