"""The `gcn` encoder."""
