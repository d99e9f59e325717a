"""Runs Scanner's workers on a Dask cluster."""
