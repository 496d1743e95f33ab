"""The search on many machines, through Dask distributed."""
