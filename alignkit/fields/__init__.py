"""Evidence that ignores edges: comparators of names and fields, and the model that weighs them."""
