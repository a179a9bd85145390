"""Outputs leave what was there whole, and never run as formulas."""

import csv
import io
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import relearn
from relearn.cli.commands import main
from relearn.resources import bundled

WRITERS = [
    "learn t.csv -t play",
    "predict m.json t.csv",
    "features t.csv -t play",
    "rules m.json t.csv",
    "report m.json t.csv",
    "tune t.csv -t play -l tree -s max_depth=1,2 --folds 2 --inner-folds 2",
    "decide m.json t.csv --threshold 0.3",
    "curves m.json t.csv",
    "campaign m.json t.csv --gain 9",
    "campaigns t.csv --offer m.json gain=9",
]


def run(line):
    return CliRunner().invoke(main, line.split())


@pytest.fixture(autouse=True)
def folder(files):
    shutil.copy(bundled("kb") / "tennis.csv", "t.csv")
    relearn.Tree().fit(relearn.load("t.csv", target="play")).save("m.json")
    Path("old.csv").write_text("precious")


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("line", WRITERS)
def test_an_output_that_is_an_input_is_refused_under_any_name(line):
    os.symlink("t.csv", "link.csv")
    os.link("t.csv", "same.csv")
    before = contents()
    for name in "t.csv", "./link.csv", "same.csv", *["m.json"] * ("m.json" in line):
        assert (result := run(f"{line} -o {name}")).exit_code and "Error" in result.stderr
    assert contents() == before


@pytest.mark.parametrize("name", ["bk.pl", "a.f", "a.b"])
def test_files_that_a_source_brings_are_inputs_too(files, name):
    files(a_b=":- [bk].", bk_pl="p(x). p(y).", a_f="t(x).", a_n="t(z).")
    assert "one of the inputs" in run(f"learn a.b -o {name}").stderr


def test_the_names_of_a_c45_table_are_an_input(files):
    files(a_names="yes, no.\nx: continuous.", a_data="1,yes\n2,no\n")
    assert "one of the inputs" in run("learn a.data -o a.names").stderr


@pytest.mark.parametrize("line", WRITERS)
def test_a_full_disk_leaves_the_old_file_whole_and_nothing_beside_it(line):
    end = "json" if line.split()[0] in ("learn", "report", "tune", "decide") else "csv"
    Path(f"old.{end}").write_text("precious")
    assert run(f"{line} -o new.{end}").exit_code == 0
    before, limits = contents(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    try:
        result = run(f"{line} -o old.{end}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert result.exit_code == 1 and f"cannot write old.{end}" in result.stderr
    assert contents() == before


def test_a_kill_in_mid_write_leaves_the_old_file_whole():
    script = """import os
from relearn.formats.output import replacing
with replacing("old.csv") as file:
    file.write("x" * 100_000)
    os.kill(os.getpid(), 9)"""
    root = {"PYTHONPATH": str(Path(relearn.__file__).parent.parent)}
    assert subprocess.run([sys.executable, "-c", script], env=os.environ | root).returncode == -9
    assert Path("old.csv").read_text() == "precious"


def test_a_run_that_fails_leaves_the_old_file_whole(files):
    files(bad_csv="outlook,wind\nsunny,weak\n")
    assert run("predict m.json bad.csv -o old.csv").exit_code == 1
    before = contents()
    assert run("learn bad.csv -t play -o m.json").exit_code == 1
    assert Path("old.csv").read_text() == "precious" and contents() == before


@pytest.mark.parametrize(
    "line", [w for w in WRITERS if w.split()[0] in ("predict", "features", "campaign", "campaigns")]
)
def test_text_that_looks_like_a_formula_stays_text_and_numbers_stay_numbers(files, line):
    rows = (
        f"=cmd({n}),{'+a' if n % 2 else '-b'},-{n}e-09,{'@yes' if n % 2 else '=no'}\n"
        for n in range(1, 31)
    )
    files(t_csv="id,=kind,x,play\n" + "".join(rows))
    assert run("learn t.csv -t play -o m.json").exit_code == run(f"{line} -o o.csv").exit_code == 0
    cells = [cell for row in csv.reader(io.StringIO(Path("o.csv").read_text())) for cell in row]
    assert "'=cmd(1)" in cells or "'=cmd(2)" in cells
    assert all(float(cell) < 0 for cell in cells if cell.startswith(tuple("=+-@")))
    assert ("-1e-09" in cells) == line.startswith("features")


@pytest.mark.parametrize(
    "line", ["learn t.csv -t play -o old.csv", "predict m.json t.csv -o p.xlsx"]
)
def test_an_output_named_as_another_kind_of_file_is_refused(line):
    before = contents()
    assert "is not a ." in run(line).stderr
    assert contents() == before
