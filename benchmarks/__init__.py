"""Measurements of Keepwell as shipped. Run each from the project's root: `python -m benchmarks.NAME --help`."""
