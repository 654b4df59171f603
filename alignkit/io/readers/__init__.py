"""Reads what users bring: files and Python objects become a `Problem`."""
