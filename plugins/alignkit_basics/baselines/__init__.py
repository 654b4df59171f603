"""The methods with which the papers compare themselves. docs/baselines.md says how they differ."""
