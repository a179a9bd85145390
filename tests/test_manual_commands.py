"""Runs the commands of each page in order, in a folder with stand-ins for the files it names."""

import re
import shlex
import shutil
import sqlite3
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import relearn
from relearn.cli.commands import main

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"```(console|sh)\n(.*?)```", re.DOTALL)


def commands(page):
    """Each with what it prints, if that is shown. A cluster has tests of its own."""
    for kind, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if kind == "console":
            yield block.removeprefix("$ ").partition("\n")[::2]
        else:
            lines = block.replace("\\\n", "").split("\n")
            yield from ((x, "") for x in lines if x.startswith("relearn") and "--cluster" not in x)


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    customers, orders = (pd.read_csv(ROOT / f"kb/shop/{n}.csv") for n in ("customers", "orders"))
    rows = customers.drop(columns="asked").assign(subscribed=customers["age"] > 50)
    rows = rows.assign(
        subscribed=rows["subscribed"].map({True: "yes", False: "no"}), default=rows["churned"]
    )
    for name in "customers", "calls", "loans", "held_out":
        rows.to_csv(folder / f"{name}.csv", index=False)
    for name in "other", "cards", "loans", "tree":
        relearn.Tree().fit(rows, "subscribed").save(folder / f"{name}.json")
    for name in "shop", "shop_today":
        with closing(sqlite3.connect(folder / f"{name}.sqlite")) as database:
            customers.to_sql("customers", database, index=False)
            orders.to_sql("orders", database, index=False)
    (folder / "shop").mkdir()
    customers.to_csv(folder / "shop/customers.csv", index=False)
    bought = orders.rename(columns={"customer_id": "buyer"}).assign(store_id=1)
    bought.to_csv(folder / "shop/orders.csv", index=False)

    lines = (ROOT / "kb/trains.pl").read_text().split("\n")
    signed = [line for line in lines if line.startswith(("pos(", "neg("))]
    for name in "bk", "background", "structure":
        (folder / f"{name}.pl").write_text("\n".join(x for x in lines if x not in signed))
    for name in "train", "test":
        (folder / f"{name}.pl").write_text("\n".join(signed))
    active = "".join(
        f"{t},{s}\n" for s, t in re.findall(r"(pos|neg)\(\w+\((\w+)", " ".join(signed))
    )
    for name in "molecules", "new_molecules":
        (folder / f"{name}.csv").write_text(f"name,active\n{active}")

    (folder / "umls").mkdir()
    things = ["steroid", "eicosanoid", *(f"n{n}" for n in range(20))]
    pairs = [*pairwise(things)]
    triples = [f"{a}\t{r}\t{b}\n" for a, b in pairs for r in ("interacts_with", "affects")]
    (folder / "umls/train.txt").write_text("".join(triples[1:]))
    (folder / "umls/test.txt").write_text(triples[0])
    (folder / "questions.txt").write_text("steroid\tinteracts_with\t?\n")

    def mail(words, n):
        return f"From a@b.c Mon Jan  1 00:00:00 2024\nFrom: a@b.c\nSubject: {n}\n\n{words} {n}\n\n"

    junk, wanted = ([mail(w, n) for n in range(20)] for w in ("cheap pills now", "lunch at noon"))
    for name, texts in {
        "Junk.mbox": junk,
        "Inbox.mbox": wanted,
        "Maildir": wanted,
        "new.eml": junk[:1],
    }.items():
        (folder / name).write_text("".join(texts))
    labelled = {"text": junk + wanted, "label": ["spam"] * 20 + ["ham"] * 20}
    pd.DataFrame(labelled).to_csv(folder / "messages.csv", index=False)
    return folder


PAGES = [
    page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if any(commands(page))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_commands_of_a_page_run_and_print_what_it_shows(page, stand_ins, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(stand_ins, tmp_path / "work"))
    monkeypatch.setenv("RELEARN_SPAM_STORE", "spam.sqlite")
    for line, shown in commands(page):
        own, _, file = line.split(" | ")[0].replace("~/", "").partition(" > ")
        result = CliRunner().invoke(main, shlex.split(own)[1:])
        assert result.exit_code == 0, f"{line}\n{result.stderr}"
        assert re.match("(?s)" + re.escape(shown).replace(r"\.\.\.", ".*"), result.stdout), (
            result.stdout
        )
        if file:
            Path(file).write_text(result.stdout)
