"""The workers of an existing Dask cluster."""
