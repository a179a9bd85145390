"""Measures relearn beside its peers. Run `python -m benchmarks --help`."""
