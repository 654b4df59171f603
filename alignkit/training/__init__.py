"""The one training loop. A recipe with nothing to train never imports Lightning."""
