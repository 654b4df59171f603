# Neighbour consensus: the most accurate recipe and the fastest. It needs no trusted seeds.
# alignkit align SOURCE TARGET --seeds FILE      (or, on the demo: alignkit train robust)

data: {dataset: demo}
benchmark: {noise: 0.4, trusted_fraction: 0.0} # applies to `dataset` only

# Fits a model on held-out seeds, then gives every seed and every likely pair its probability.
matcher: {name: consensus}
# It needs neither of these. An override that does need them gets `propagation` and `consensus`.
encoder: null
noise_handler: null

names: text # none for structure only; semantic across languages
logger: csv
seed: 0
