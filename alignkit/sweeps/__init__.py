"""Runs a recipe over a grid of options and seeds, and compares the results."""
