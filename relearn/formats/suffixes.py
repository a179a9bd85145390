"""What the ending of a file's name says about it."""

from os import PathLike
from pathlib import Path

C45 = (".data", ".test", ".cases")
PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TABLES = (".csv", ".tsv", ".tab", ".arff", *C45, *PARQUET, *WORKBOOKS)
DATABASES = (".sqlite", ".sqlite3", ".db", ".db3", ".duckdb", ".ddb")
PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip")
EITHER = (".txt", ".dat")  # a table, unless its lines end as clauses do
FASTA = (".fasta", ".fa", ".fna", ".faa")
SEQUENCES = (".seq", ".abbadingo", ".pautomac", *FASTA)
PERHAPS_SEQUENCES = (*EITHER, ".train", ".test", ".a", "")


def sibling(path: Path, suffix: str) -> Path | None:
    """The file of the same name with another ending, in any letter case."""
    wanted = path.with_suffix(suffix).name.lower()
    return next(
        (other for other in sorted(path.parent.iterdir()) if other.name.lower() == wanted), None
    )


def files_in(folder: Path) -> list[Path]:
    """Without those that systems and editors leave beside a user's own."""
    return [p for p in sorted(folder.iterdir()) if p.is_file() and p.name[0] not in ".~"]


def is_theory(path: str | PathLike[str]) -> bool:
    return Path(path).suffix.lower() == ".pl"
