"""Tables too large to index at once: the model is fitted on a sample, and applied in parts."""
