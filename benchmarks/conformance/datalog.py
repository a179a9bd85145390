"""The core cases of the package datalog-conformance: programs, and the relations they define."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import relearn
from benchmarks.conformance.verdicts import NOT_REFUSED, PASSED, WRONG, Verdict
from relearn.engine.faults import OutOfSteps
from relearn.engine.solver import DEFAULT_STEPS
from relearn.logic.terms import Term, Var, compound
from relearn.logic.writer import write

_CORE = "basic", "negation", "recursion", "errors"
_TOKEN = re.compile(r'"([^"]*)"|\bnot\s+|(\w+) ?\((\))?|\b([A-Za-z]\w*)|<=')
_SUM = re.compile(r"(?<=[(,])\s*\w+(?:\s*[-+]\s*\w+)+")


def verdicts(package: Path) -> Iterator[Verdict]:
    import yaml

    for path in (path for part in _CORE for path in sorted(package.glob(f"_tests/{part}/*.yaml"))):
        content = yaml.load(path.read_bytes(), yaml.CSafeLoader)
        for case in content.get("tests", [content]):
            yield _verdict(case)


def _verdict(case: dict[str, Any]) -> Verdict:
    """relearn reads Prolog, so a program that only Datalog forbids is run and not refused."""
    name, facts, rules = case["name"], case["program"]["facts"], case["program"]["rules"]
    lines = [f"{write(_atom(p, row))}." for p, rows in facts.items() for row in rows]
    lines += map(_as_prolog, rules)
    # In Datalog, a relation that nothing defines is empty.
    arities = dict(_relations(" ".join(rules))) | {p: len(r[0]) for p, r in facts.items() if r}
    lines += [f":- dynamic {write(p)}/{arity}." for p, arity in arities.items()]
    try:
        task = relearn.load(text="\n".join(lines))
        found = {p: _rows(task, p, arities.get(p)) for p in case.get("expect", arities)}
    except relearn.RelearnError as error:
        is_legal = isinstance(error, OutOfSteps) and "expect_error" in case
        return Verdict(NOT_REFUSED if is_legal else WRONG, f"{name}: {error.message}")
    if "expect_error" in case:
        return Verdict(NOT_REFUSED, f"{name} gives {found}")
    expected = {p: {_atom(p, row) for row in rows} for p, rows in case["expect"].items()}
    return Verdict(PASSED if found == expected else WRONG, name)


def _atom(name: str, row: Any) -> Term:
    return compound(name, *(str(cell).lower() if type(cell) is bool else cell for cell in row))


def _rows(task: relearn.Task, name: str, arity: int | None) -> set[Term]:
    if arity is None:
        return set()
    goal = compound(name, *(Var(f"V{n}") for n in range(arity)))
    return {_atom(name, row) for row in relearn.query(task, write(goal), DEFAULT_STEPS)}


def _relations(rules: str) -> Iterator[tuple[str, int]]:
    for name, inside in re.findall(r"\b(\w+) ?\(([^()]*)\)", re.sub(r'"[^"]*"', "c", rules)):
        yield name, inside.count(",") + bool(inside)


def _as_prolog(rule: str) -> str:
    """There, any bare word is a variable, and a sum that stands as an argument is worked out."""

    def token(found: re.Match[str]) -> str:
        constant, relation, is_empty, variable = found.groups()
        if constant is not None:
            return write(constant)
        if relation:
            return write(relation) + "(" * (not is_empty)
        return f"V{variable}" if variable else "=<" if found[0] == "<=" else "\\+ "

    head, _, body = _TOKEN.sub(token, rule.strip().removesuffix(".")).partition(":-")
    goals = [body or "true"]

    def result(found: re.Match[str]) -> str:
        goals.append(f"Sum{len(goals)} is {found[0]}")
        return f"Sum{len(goals) - 1}"

    return f"{_SUM.sub(result, head)} :- {', '.join(goals)}."
