"""Fetching and parsing on the workers of an existing Dask cluster."""
