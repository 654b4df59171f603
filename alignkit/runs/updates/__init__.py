"""Carries on from an earlier run, on graphs that have gained, lost and changed nodes."""
