"""Rows for the exports, and for each command beside its equals in Python and in the shell."""

import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import relearn
from benchmarks.matrix import inputs, shapes
from benchmarks.matrix.measuring import Make, Row, Work, command, in_shell
from relearn import Terms

_GOAL = "placed(A,B), item(B,C), aisle(C,a2)"
_TERMS = Terms(gain=10, unit_cost=2)
# Each has a command line, the same for a model and a task in Python, and perhaps in the shell.
_ON_BOTH = {
    "test": ("test {m} {f}", lambda m, t: m.test(t).scores, "test"),
    "predict": ("predict {m} {f} -o out.csv", lambda m, t: m.predictions(t).table(), None),
    "explain": ("explain {m} {f} -e {e}", None, "why {e}"),
    "rules": ("rules {m} {f}", lambda m, t: relearn.theory(m, t).table(), "rules"),
    "describe": ("describe {s}", lambda m, t: str(relearn.describe(t)), None),
    "features": ("features {s} -o out.csv", lambda m, t: relearn.Features().fit_transform(t), None),
    "cv": ("cv {s} -l {l} --folds 5", lambda m, t: relearn.cv(m.name, t, folds=5), "cv {l} 5"),
    "report": (
        "report {m} {f} -o out.html",
        lambda m, t: relearn.report(m, t).save("out.html"),
        None,
    ),
    "errors": (None, None, "errors"),
    "covers": (None, None, "covers 1"),
    "refine": (None, None, "refine 1"),
    "drop": (None, None, "drop 1"),
}
_ON_TABLES = {
    "tune": (
        "tune {s} -l tree -s max_depth=4,8 --folds 3",
        lambda m, t: relearn.tune("tree", {"max_depth": [4, 8]}, t, folds=3),
        None,
    ),
    "learning-curve": (
        "learning-curve {s} -l tree",
        lambda m, t: relearn.learning_curve("tree", t),
        None,
    ),
    "curves": ("curves {m} {f} --class k1", lambda m, t: relearn.curves(m, t, label="k1"), None),
    "decide": (
        "decide {m} new{f} --calibrate isotonic -o out.json",
        lambda m, t: m.deciding(t, calibrate="isotonic"),
        None,
    ),
    "campaign": (
        "campaign {m} {f} --gain 10 --unit-cost 2",
        lambda m, t: relearn.campaign(m, t, terms=_TERMS),
        None,
    ),
    "campaigns": (
        "campaigns {f} --offer {m} gain=10,unit_cost=2",
        lambda m, t: relearn.campaigns({"a": (m, _TERMS)}, t),
        None,
    ),
}
_ON_RELATIONS = {
    "query": (
        f"query {{f}} -g '{_GOAL}' --count",
        lambda m, t: relearn.query(t, _GOAL).count(),
        f"?- {_GOAL}",
    )
}


def _ways(shape: Any, name: str, line: str | None, call: Any, typed: str | None) -> dict[str, Make]:
    def words(scale: int) -> dict[str, object]:
        example = "7" if shape is shapes.customers else "t(e7)"
        paths = {"m": inputs.model(shape, scale, name), "f": inputs.file(shape, scale)}
        return paths | {"s": inputs.source(shape, scale), "l": name, "e": example}

    def in_python(scale: int) -> Work:
        own = call or (lambda m, t: str(m.explain(t, words(1)["e"])))
        return partial(own, relearn.load_model(words(scale)["m"]), inputs.task(shape, scale))

    def by_command(scale: int) -> Work:
        if "new{f}" in line:  # rows that the model has not seen
            others = partial(inputs.frame(shape, 2 * scale).tail(5000 * scale).to_csv, index=False)
            inputs.once(f"new{inputs.file(shape, scale)}", others)
        return command(line.format(**words(scale)))

    def by_shell(scale: int) -> Work:
        return in_shell(*(x.format(**words(scale)) for x in ("load {s}", "model {m}", typed)))

    ways = {
        "Python": line and in_python,
        "Command": line and by_command,
        "Shell": typed and by_shell,
    }
    return {title: make for title, make in ways.items() if make}


def _scikit(use: Any, **settings: Any) -> tuple[str, Make]:
    def make(scale: int) -> Work:
        from sklearn.tree import DecisionTreeClassifier

        X, y = inputs.made(shapes.customers, scale)
        X = inputs.as_numbers(X)
        return partial(use, DecisionTreeClassifier(**settings).fit(X, y), X, y)

    return "scikit-learn", make


def _theory(scale: int) -> Path:
    clauses = (f"f([a{n}|T],N) :- f(T,M), g(M,{n},N).\n" for n in range(100 * scale))
    return inputs.once(f"theory{scale}.pl", lambda path: path.write_text("".join(clauses)))


def _export(form: str, peer: Any, name: str = "tree") -> Row:
    unpruned = partial(inputs.model, shapes.customers, name="tree", prune=False)
    stored = unpruned if name == "tree" else _theory
    ways = {
        "Python": lambda n: partial(relearn.load_model(stored(n)).export, form),
        "Command": lambda n: command(f"show {stored(n)} --as {form}"),
        "Shell": lambda n: in_shell(f"model {stored(n)}", f"show {form}"),
    }
    return Row(f"Export: {name} as {form}", ways, peer, lambda n: stored(n).read_bytes())


def _spam(verb: str) -> Row:
    def make(scale: int) -> Work:
        table = f"{inputs.source(shapes.texts, scale)} --positive k1 --store"
        store = inputs.once(f"filter{scale}", lambda path: command(f"spam train {table} {path}")())
        if verb == "check":
            return command(f"spam check {table} {store}")
        return lambda: (Path("new").unlink(True), command(f"spam train {table} new")())

    return Row(f"On texts: spam {verb}", {"Command": make}, None, partial(inputs.raw, shapes.texts))


def rows(swipl: str | None) -> Iterator[Row]:
    from sklearn import metrics, model_selection, tree

    def counting(scale: int) -> Work:
        goal = f"aggregate_all(count, ({_GOAL}), N), writeln(N)"
        load = f"style_check(-discontiguous), consult('{inputs.file(shapes.orders, scale)}')"
        return partial(subprocess.run, [swipl, "-g", f"{load}, {goal}", "-t", "halt"])

    def tuned(m: Any, X: Any, y: Any) -> Any:
        search = model_selection.GridSearchCV(m, {"max_depth": [4, 8]})
        return model_selection.cross_val_score(search, X, y, cv=3)

    yield _export("text", _scikit(lambda m, X, y: tree.export_text(m, max_depth=99)))
    yield _export("dot", _scikit(lambda m, X, y: tree.export_graphviz(m)))
    yield from (_export(form, None) for form in ("prolog", "sql", "json"))
    yield from (_export(form, None, "clauses") for form in ("prolog", "equations"))
    pruned = partial(_scikit, max_depth=10)
    peers = {
        "test": pruned(
            lambda m, X, y: (m.score(X, y), metrics.roc_auc_score(y, m.predict_proba(X)[:, 1]))
        ),
        "cv": pruned(lambda m, X, y: model_selection.cross_val_score(m, X, y)),
        "tune": pruned(tuned),
        "curves": pruned(lambda m, X, y: metrics.roc_curve(y, m.predict_proba(X)[:, 1])),
    }
    for title, ways in (_ON_BOTH | _ON_TABLES).items():
        name = "rules" if title in ("refine", "drop") else "tree"
        ways, raw = _ways(shapes.customers, name, *ways), partial(inputs.raw, shapes.customers)
        yield Row(f"On a table: {title}", ways, peers.get(title), raw)
    for title, ways in (_ON_BOTH | _ON_RELATIONS).items():
        peer = ("SWI-Prolog", counting) if swipl and title == "query" else None
        ways, raw = _ways(shapes.orders, "foil", *ways), partial(inputs.raw, shapes.orders)
        yield Row(f"On relations: {title}", ways, peer, raw)
    yield from map(_spam, ("train", "check"))
