"""Runs independent jobs, on this machine or on a Dask cluster."""
