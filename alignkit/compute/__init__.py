"""Threads and compiled kernels."""
