# A relational encoder (Dual-AMN) with self-training, and CPUGA's filter on its seeds.
#   alignkit train relational data.dataset=dbp15k/zh_en
# It needs trusted pairs; if all seeds are right, add noise_handler=none. See docs/relational.md.

data:
  dataset: demo

# CPUGA's protocol: 40% of the seeds are wrong, and half of the others are trusted.
benchmark:
  noise: 0.4
  trusted_fraction: 0.5

encoder:
  name: relational

noise_handler:
  name: cpuga

pseudo_labeler:
  name: mutual
  after: 2
  decay: 0.5 # the surest pairs first, and soon all mutual nearest neighbours

matcher:
  name: sinkhorn
  partial: true # many nodes may have no partner

names: none # structure only

trainer:
  rounds: 12
  steps_per_round: 10
  holdout: 0.2 # trusted seeds that only the discriminator sees, until the last two rounds

seed: 0
