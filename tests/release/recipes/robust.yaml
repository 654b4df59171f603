# Neighbour consensus: the most accurate recipe and the fastest. It needs no trusted seeds.
# alignkit align SOURCE TARGET --seeds FILE      (or, on the demo: alignkit train robust)

data: {dataset: demo}
benchmark: {noise: 0.4, trusted_fraction: 0.0} # applies to `dataset` only

# Fits its constants on held-out seeds, judges every seed, and weighs all likely pairs.
noise_handler: {name: consensus}
# Spreads labels from the seeds that were kept. Nothing is trained, so there is no sampler.
encoder: {name: propagation}
# Takes over the handler's beliefs, with the encoder's scores as a prior.
matcher: {name: consensus}

names: text # none for structure only; semantic across languages
logger: csv
seed: 0
