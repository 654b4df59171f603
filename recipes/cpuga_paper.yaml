# CPUGA with the paper's discriminator, which learns from trusted pairs and random ones.
#   alignkit train cpuga_paper data.dataset=dbp15k/zh_en
# It needs trusted pairs. docs/cpuga.md has its figures and where it departs from the paper.

data:
  dataset: demo

# The paper's protocol: 40% of the seeds are wrong, and half of the others are trusted.
benchmark:
  noise: 0.4
  trusted_fraction: 0.5

encoder:
  name: gcn
  dim: 200
  layers: 3 # the paper has 2
  margin: 4 # the paper has 3
  learning_rate: 0.05
  dropout: 0.3
  negatives: 1
  own_negatives: 2 # these keep a node's neighbours from being nearer than its partner

noise_handler:
  name: cpuga
  least_confidence: 0.2 # a right seed that is lost costs more than a wrong one that is kept
  start_quantile: 0.3
  weight_decay: 20

sampler:
  name: hard
  pool: 300

matcher:
  name: csls # `nearest` ranks by plain distance, as the paper does

names: none # structure only, as in the paper

trainer:
  accelerator: auto
  devices: 1
  rounds: 10
  steps_per_round: 12
  holdout: 0.2 # trusted seeds that only the discriminator sees, until they rejoin
  rejoin_rounds: 3

logger: csv # or wandb
seed: 0
