"""The INRIA suite for ISO Prolog, whose cases are terms `[Goal, Expected]`."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.conformance.verdicts import AS_SWI, NOT_OFFERED, PASSED, WRONG, Verdict
from benchmarks.swi import Swi, flattened
from relearn.engine.dependencies import Dependencies
from relearn.engine.faults import ProofError
from relearn.engine.procedures import is_provided
from relearn.engine.program import Program
from relearn.engine.solver import Solver
from relearn.engine.unify import unify
from relearn.logic.reader import Reader
from relearn.logic.source import Source, read_text
from relearn.logic.terms import (
    NIL,
    Term,
    arguments,
    compound,
    make_list,
    match,
    predicate_of,
    rename,
    split_list,
    substitute,
    variables,
    variant_key,
)
from relearn.logic.writer import write


class Case(NamedTuple):
    """`expected` is `success`, `failure`, an error, or lists of `Var <-- Value`."""

    goal: Term
    expected: Term

    @property
    def is_offered(self) -> bool:
        """Whether relearn has all that the goal calls, apart from what is meant to be missing."""
        called = map(predicate_of, Dependencies(Program()).leaves(self.goal))
        return all(map(is_provided, called)) or bool(match(self.expected, "existence_error", 2))

    def is_met(self) -> bool:
        named = make_list(v for v in variables(self.goal) if v.name != "_")
        listed = {"success": make_list([NIL]), "failure": NIL}.get(self.expected, self.expected)
        answers, tail = split_list(listed)
        try:
            found = Counter(map(variant_key, _instances(named, self.goal)))
        except ProofError as error:
            formal = match(error.ball, "error", 2)
            return bool(formal) and unify(formal[0], rename(self.expected), [])
        values = (dict(map(arguments, split_list(answer)[0])) for answer in answers)
        return tail == NIL and found == Counter(variant_key(substitute(named, v)) for v in values)


def verdicts(folder: Path, swi: Swi) -> Iterator[Verdict]:
    """SWI-Prolog, which relearn follows where it leaves the standard, judges those that fail."""
    failed = []
    for case in _cases(folder):
        if not case.is_offered:
            yield Verdict(NOT_OFFERED, write(case.goal))
        elif case.is_met():
            yield Verdict(PASSED, write(case.goal))
        else:
            failed.append(case)
    for case, theirs in zip(failed, swi.answers("", [write(c.goal) for c in failed]), strict=True):
        ours = _outcome(case.goal)
        text = f"{write(case.goal)} gives {write(ours)}, not {write(case.expected)}"
        is_same = repr(flattened(ours)) == repr(theirs)
        yield Verdict(AS_SWI, text) if is_same else Verdict(WRONG, f"{text} or {theirs}")


def _cases(folder: Path) -> Iterator[Case]:
    """From the files that the suite's own driver lists."""
    reader = Reader()
    reader.operators.declare(20, "xfx", "<--")
    for name in re.findall(r"(?m)^file\('?([^')]+)'?\)\.", read_text(folder / "inriasuite.pl")):
        for sentence in reader.sentences(Source.open(folder / name)):
            yield Case(*split_list(sentence.term)[0])


def _instances(template: Term, goal: Term) -> list[Term]:
    return [rename(template) for _ in Solver(Program()).solve(goal)]


def _outcome(goal: Term) -> Term:
    """As `Swi.answers` has it."""
    try:
        return make_list(_instances(goal, goal))
    except ProofError as error:
        formal = match(error.ball, "error", 2)
        return compound("error", predicate_of(formal[0]).name if formal else "thrown")
