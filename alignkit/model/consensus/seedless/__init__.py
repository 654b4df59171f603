"""A start from structure alone, for graphs with no seeds and no names."""
