"""Jobs for `workers` that start quickly, since they need no torch."""

import os


def fail_to_build(rank, ready, signals):
    raise ValueError("no such layer")


def die_when_ready(rank, ready, signals):
    ready()
    os._exit(3)
