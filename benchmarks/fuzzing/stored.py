"""The readers of ARFF, C4.5 and model files."""

from benchmarks.fuzzing.cases import Reader

READERS: dict[str, Reader] = {}
