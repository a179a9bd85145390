"""Checks that relearn reads and proves as SWI-Prolog does, on the public tasks."""

import random
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from benchmarks.swi import Swi, flattened
from benchmarks.tasks import PublicTask
from relearn.data.bias import Extras
from relearn.data.inference import Inference
from relearn.data.modes import CONSTANT, INPUT, Mode
from relearn.engine.coverage import cover
from relearn.engine.database import Database
from relearn.engine.scanner import Scanner
from relearn.engine.solver import Solver
from relearn.engine.symbols import Symbols
from relearn.errors import RelearnError
from relearn.logic.clauses import Clause
from relearn.logic.operators import CLPFD
from relearn.logic.reader import Reader
from relearn.logic.source import Source
from relearn.logic.terms import Term, Var, arguments, compound, is_ground, resolve, substitute

_TRIES_PER_CLAUSE = 40


class Agreement(NamedTuple):
    terms: int
    files_that_differ: list[str]
    clauses: int
    partial: int  # clauses that cover some examples but not all
    clauses_that_differ: list[str]


def terms_of(source: Source) -> Iterator[Term]:
    """In order, by the loader's own route: the scanner where it can, and else the grammar."""
    symbols, reader, offset = Symbols(), Reader(), source.beginning()
    reader.operators.declare_all(*(CLPFD if b"library(clpfd)" in source.data else ()))
    scanner = Scanner(source, symbols)
    while True:
        runs, offset = scanner.scan(offset, True)
        facts = {
            at: compound(predicate.name, *row)
            for predicate, columns, offsets in runs
            for at, row in zip(offsets.tolist(), symbols.rows(columns), strict=True)
        }
        yield from (facts[at] for at in sorted(facts))
        if not (span := source.sentence(offset)):
            return
        yield reader.sentence(source, *span).term
        offset = span[1] + 1


class RandomClauses:
    """Walks outward from one example, so that most clauses cover at least that one."""

    def __init__(self, database: Database, modes: list[Mode], head: Mode, seed: int) -> None:
        self.solver = Solver(database.program, 20_000)
        self.modes = [mode for mode in modes if mode.predicate != head.predicate]
        self.head = head
        self.random = random.Random(seed)

    def clause(self, example: Term) -> Clause:
        values = {Var(): pair for pair in zip(self.head.types, arguments(example), strict=True)}
        head = compound(self.head.predicate.name, *values)
        goals = (self._goal(self.random.choice(self.modes), values) for _ in range(40))
        return Clause(head, tuple(islice(filter(None, goals), self.random.randint(1, 5))))

    def _goal(self, mode: Mode, values: dict[Var, tuple[str, Term]]) -> Term | None:
        chosen: dict[Var, Term] = {}
        for argument in mode.having(INPUT):
            fitting = [variable for variable, (kind, _) in values.items() if kind == argument.type]
            if not fitting:
                return None
            chosen[argument.variable] = self.random.choice(fitting)
        known = {variable: value for variable, (_, value) in values.items()}
        free = {a.variable: Var() for a in mode.arguments if a.role != INPUT}
        call = substitute(substitute(mode.goal, chosen | free), known)
        try:
            with closing(self.solver.solve(call)) as proofs:
                answers = [[resolve(v) for v in free.values()] for _ in islice(proofs, 30)]
        except RelearnError:
            answers = []
        answers = [answer for answer in answers if all(map(is_ground, answer))]
        if not answers or mode.negated:
            if mode.having(CONSTANT) or self.random.random() < 0.8:
                return None
            goal = substitute(mode.goal, chosen | free)
            return goal if not free and self.random.random() < 0.3 else compound("\\+", goal)
        others = (argument for argument in mode.arguments if argument.role != INPUT)
        for (role, kind, variable), value in zip(others, self.random.choice(answers), strict=True):
            equal = [old for old, pair in values.items() if pair == (kind, value)]
            if role == CONSTANT or self.random.random() < 0.15:
                nudge = isinstance(value, int | float) and self.random.random() < 0.2
                chosen[variable] = value + self.random.randint(-9, 9) if nudge else value
            elif equal and self.random.random() < 0.7:
                chosen[variable] = self.random.choice(equal)
            else:
                chosen[variable] = free[variable]
                values[free[variable]] = kind, value
        return substitute(mode.goal, chosen)


def check(public: PublicTask, swi: Swi, clauses: int, seed: int = 0) -> Agreement:
    terms, files_that_differ = 0, []
    for path in _prolog_files(public.folder):
        source = Source.open(path)
        ours = [flattened(term) for term in terms_of(source)]
        terms += len(ours)
        if ours != swi.terms(source.data.decode()):
            files_that_differ.append(path.name)

    task = public.load("train")
    examples = task.examples()
    database = Database(task.background(task.target), max_steps=100_000_000)
    bias = Inference(task, examples, database).bias(Extras())
    generator = RandomClauses(database, list(bias.body), bias.heads[0], seed)
    atoms = examples.terms(database.symbols)
    found: dict[Term, tuple[Clause, str]] = {}
    whole = 0
    for _ in range(_TRIES_PER_CLAUSE * clauses):
        clause = generator.clause(generator.random.choice(atoms))
        if clause.key not in found and len(found) < clauses:
            covered = cover(database, clause, examples.columns).covered
            is_whole = covered.all() or not covered.any()
            if not is_whole or 2 * (whole + 1) <= len(found):
                found[clause.key] = clause, (covered.view("u1") + ord("0")).tobytes().decode()
                whole += is_whole
        if len(found) == clauses:
            break
    theirs = swi.covered(public.background, [clause for clause, _ in found.values()], atoms)
    differ = [
        str(c) for (c, bits), other in zip(found.values(), theirs, strict=True) if bits != other
    ]
    return Agreement(terms, files_that_differ, len(found), len(found) - whole, differ)


def _prolog_files(folder: Path) -> list[Path]:
    """Popper's bias files are answer set programs, which SWI-Prolog cannot read."""
    files = (path for path in sorted(folder.iterdir()) if path.suffix in (".pl", ".b", ".f", ".n"))
    return [path for path in files if path.name != "bias.pl"]
