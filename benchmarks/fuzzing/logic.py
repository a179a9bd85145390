"""The readers of Prolog and of bias."""

from benchmarks.fuzzing.cases import Reader

READERS: dict[str, Reader] = {}
