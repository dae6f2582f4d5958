"""Spreads scans and benchmark rows over processes, here or on a Dask cluster."""
