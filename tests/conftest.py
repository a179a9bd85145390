import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from benchmarks.databases import Judge, postgres_programs, postgres_server
from benchmarks.swi import Swi

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("RELEARN_EXAMPLES", "150")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def swi():
    if not shutil.which("swipl"):
        pytest.skip("SWI-Prolog is not installed")
    return Swi()


@pytest.fixture(scope="session")
def postgres():
    """The URL of a server that runs as long as the tests do."""
    if (programs := postgres_programs()) is None:
        pytest.skip("PostgreSQL is not installed")
    with postgres_server(programs) as url:
        yield url


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def judge(request):
    return Judge(
        request.param, request.getfixturevalue("postgres") if request.param == "postgres" else ""
    )


@pytest.fixture(scope="session")
def data():
    """The public tasks, from the folder that RELEARN_DATA names."""
    folder = Path(os.environ.get("RELEARN_DATA", "no folder is named"))
    if not folder.is_dir():
        pytest.skip("RELEARN_DATA does not name a folder of public tasks")
    return folder


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Writes `files(bk_pl="...")` as bk.pl, in a fresh working directory."""
    monkeypatch.chdir(tmp_path)

    def write(**texts):
        paths = [Path(".".join(name.rsplit("_", 1))) for name in texts]
        for path, text in zip(paths, texts.values(), strict=True):
            path.write_text(text, encoding="utf-8")
        return paths

    return write
