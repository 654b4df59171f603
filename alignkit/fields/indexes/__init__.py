"""Holds the values of a field, so that pairs can be looked up and searched."""
