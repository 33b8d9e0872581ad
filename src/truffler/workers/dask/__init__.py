"""Fetching, parsing and clustering on the workers of an existing Dask cluster."""
