"""Compiling, caching and loading numba kernels. Nothing here knows of programs or searches."""
