import re
import runpy
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

import relearn
from relearn.cli.commands import main
from relearn.engine.builtins import BUILTINS
from relearn.engine.instructions import META
from relearn.engine.procedures import library
from relearn.learners.settings import settings_of

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language):
    pattern = re.compile(f"```{language}\n(.*?)```", re.DOTALL)
    return [block for page in PAGES for block in pattern.findall(page.read_text(encoding="utf-8"))]


@pytest.mark.parametrize("block", blocks("console"))
def test_commands_print_what_the_manual_shows(files, block):
    command, _, shown = block.partition("\n")
    assert CliRunner().invoke(main, shlex.split(command)[2:]).stdout.startswith(shown)


@pytest.mark.parametrize("block", blocks("python"))
def test_python_in_the_manual_runs(files, capsys, block):
    exec(block, {})
    assert ":- " in capsys.readouterr().out


@pytest.mark.parametrize(
    ("script", "printed"),
    [("learn_and_predict", "daughter(vera,una)\ttrue"), ("classes_and_thresholds", "['fragile']")],
)
def test_example_scripts_run(capsys, script, printed):
    runpy.run_path(str(ROOT / "examples" / f"{script}.py"))
    assert printed in capsys.readouterr().out


def test_the_settings_table_is_that_of_the_code():
    rows = (
        f"| `{s.name}` | {s.spell(s.default)} | {s.meaning} |\n"
        for s in settings_of(relearn.Foil).values()
    )
    assert (ROOT / "docs/foil.md").read_text().endswith("".join(rows))


def test_the_listed_built_ins_are_those_that_exist():
    section = (ROOT / "docs/prolog.md").read_text().split("## Built-in")[1].split("Expressions")[0]
    names = {name for name, _ in [*BUILTINS, *META, *library()] if name[0] != "$"} | {"call"}
    unlisted = {"|", "^", "nl", "write", "writeln", "writeq", "print", "format"}
    assert set(re.findall("`(.+?)`", section)) == names - unlisted


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(
            r"\]\(([\w./-]+)#?([\w-]*)\)", page.read_text(encoding="utf-8")
        ):
            assert (page.parent / path).exists(), f"{page.name}: {path}"
            if anchor:
                assert f"# {anchor.replace('-', ' ')}\n" in (page.parent / path).read_text().lower()
