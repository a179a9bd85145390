import os
import re
import runpy
from pathlib import Path

import pytest

import relearn
from relearn.engine.builtins import BUILTINS
from relearn.engine.instructions import META
from relearn.engine.procedures import library
from relearn.learners import EVERY, learner_class
from relearn.learners.settings import settings_of

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language):
    pattern = re.compile(f"```{language}\n(.*?)```", re.DOTALL)
    return [block for page in PAGES for block in pattern.findall(page.read_text(encoding="utf-8"))]


@pytest.mark.parametrize("block", blocks("python"))
def test_python_in_the_manual_runs(files, capsys, block):
    exec(block, {})
    assert ":- " in capsys.readouterr().out


@pytest.mark.parametrize(
    ("script", "printed"),
    [
        ("learn_and_predict", "daughter(vera,una)\ttrue"),
        ("classes_and_thresholds", "['fragile']"),
        ("linked_tables", "count(orders where status = returned, last 90 days) > 1"),
        ("mailing_campaign", "as it turned out"),
        ("compare_on_a_table", "178 held-out"),
        ("face_cascade", "200 held-out"),
        ("keplers_law", "period^2 / distance^3"),
        ("mail_filter", "X-Relearn-Spam: yes"),
        ("learned_grammar", "passes(A) :- "),
        ("monk_2", "mlp is right on 100%"),
    ],
)
def test_example_scripts_run(capsys, script, printed):
    runpy.run_path(str(ROOT / "examples" / f"{script}.py"))
    assert printed in capsys.readouterr().out


def test_the_picture_of_the_boundaries_is_drawn(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.argv", ["", str(picture := tmp_path / "boundaries.png")])
    runpy.run_path(str(ROOT / "examples/decision_boundaries.py"))
    assert picture.read_bytes().startswith(b"\x89PNG")


def settings_page():
    def table(title, settings):
        rows = (f"| `{s.name}` | {s.spell(s.default)} | {s.explanation} |" for s in settings)
        return [f"## {title}", "", "| Setting | Default | Meaning |", "|---|---|---|", *rows, ""]

    lines = [
        "# Settings",
        "",
        "Give them as `-s NAME=VALUE`, or as keywords in Python. `relearn learners` prints them too.",
        "",
    ]
    for name in EVERY:
        lines += table(
            name, [s for s in settings_of(learner_class(name)).values() if s.group == "own"]
        )
    shared = settings_of(relearn.Tree).values()
    lines += table("Every learner", [s for s in shared if s.group in ("task", "run")])
    lines += table("Text", [s for s in shared if s.group == "text"])
    lines += table("Decisions", [s for s in shared if s.group == "decisions"])
    lines += table("Features and clauses", [s for s in shared if s.group == "queries"])
    return "\n".join(lines)


def test_the_settings_page_is_that_of_the_code():
    """RELEARN_REWRITE=1 brings it up to date."""
    page = ROOT / "docs/settings.md"
    if os.environ.get("RELEARN_REWRITE"):
        page.write_text(settings_page(), encoding="utf-8")
    assert page.read_text(encoding="utf-8") == settings_page()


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
