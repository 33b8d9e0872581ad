"""Where the work is done: a pool of local processes, or a Dask cluster."""
