"""One set of entities from many graphs: pairwise runs, and then clustering of their links."""
