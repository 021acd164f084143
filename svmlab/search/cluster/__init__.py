"""Chains on dask.distributed. Nothing here is imported unless a search asks for Dask."""
