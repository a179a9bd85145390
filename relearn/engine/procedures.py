"""Finds what a call runs: the program's own definition, else a built-in or the library."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np

from relearn.engine import text  # noqa: F401 (registers its built-ins)
from relearn.engine.builtins import BUILTINS, Outcome, Solution
from relearn.engine.faults import fault, indicator
from relearn.engine.index import Index
from relearn.engine.instructions import CALL, META, Code, Compiler, Instruction, Pattern, Slot
from relearn.engine.jit import Ids
from relearn.engine.program import Definition, Program
from relearn.engine.symbols import STREAM_BATCH, Symbols
from relearn.errors import did_you_mean
from relearn.logic.clauses import Clause, to_clause
from relearn.logic.reader import Reader
from relearn.logic.source import Source
from relearn.logic.terms import Predicate, Struct, Term, Var, is_ground

_EFFECTS = re.compile(
    "assert[az]?|retract(all)?|abolish|[gn]b_[gs]etval|b_[gs]etval|flag|record[az]|consult|halt"
    "|open|close|see|tell|read|read_term|shell|system|process_create|delete_file|tcp_.*"
)
_MANY_FACTS = 8


class Procedure:
    """One predicate, compiled when it is first called. It has a `function`, or else clauses."""

    def __init__(
        self,
        function: Callable[..., Outcome] | None = None,
        compile_clauses: Callable[[], list[Code]] = list,
        tabled: bool = False,
    ) -> None:
        self.function = function
        self.tabled = tabled
        self._compile_clauses = compile_clauses

    @cached_property
    def _by_first_argument(self) -> tuple[list[Code], list[Code], dict[object, list[Code]]]:
        clauses = self._compile_clauses()
        open_headed: list[Code] = []
        by_key: dict[object, list[Code]] = {}
        for code in clauses:
            if not code.head or type(code.head[0]) is Slot:
                for group in (open_headed, *by_key.values()):
                    group.append(code)
            else:
                by_key.setdefault(_index_key(code.head[0]), list(open_headed)).append(code)
        return clauses, open_headed, by_key

    def candidates(self, args: Sequence[Term]) -> list[Code]:
        """The clauses that the first argument does not rule out."""
        clauses, open_headed, by_key = self._by_first_argument
        if not by_key or type(args[0]) is Var:
            return clauses
        return by_key.get(_index_key(args[0]), open_headed)


def _index_key(term: object) -> object:
    return (term.name, len(term.args)) if type(term) is Struct or type(term) is Pattern else term


class FactTable:
    """Ground facts as a built-in would offer them, indexed on whichever arguments are bound."""

    def __init__(self, facts: Ids, symbols: Symbols) -> None:
        self.facts = facts
        self.symbols = symbols
        self.indexes: dict[tuple[int, ...], Index] = {}
        self.answers: dict[tuple[int, ...], list[Solution]] = {}

    def __call__(self, *args: Term) -> Outcome:
        key = tuple([self.symbols.intern(arg) if is_ground(arg) else -1 for arg in args])
        if key not in self.answers:
            rows = self._matching(key)
            if rows.shape[1] > STREAM_BATCH:
                return self.symbols.stream(rows)
            self.answers[key] = self.symbols.rows(rows)
        answers = self.answers[key]
        return answers[0] if len(answers) == 1 else answers

    def _matching(self, key: tuple[int, ...]) -> Ids:
        bound = tuple(column for column, symbol in enumerate(key) if symbol >= 0)
        if not bound:
            return self.facts
        if bound not in self.indexes:
            numbers = np.arange(self.facts.shape[1], dtype=np.int32)
            self.indexes[bound] = Index(np.vstack([self.facts[list(bound)], numbers]), len(bound))
        found = self.indexes[bound].lookup(np.array([key], np.int32).T, np.array(bound, np.int32))
        return self.facts[:, found.payload[0, found.first[0] : found.last[0]]]


@cache
def library() -> dict[Predicate, list[Clause]]:
    clauses: dict[Predicate, list[Clause]] = {}
    path = Path(__file__).with_name("library.pl")
    for sentence in Reader().sentences(Source(path.name, path.read_text(encoding="utf-8"))):
        clause = to_clause(sentence.term)
        clauses.setdefault(clause.predicate, []).append(clause)
    return clauses


def is_provided(predicate: Predicate) -> bool:
    """Whether a program can call the predicate without defining it."""
    in_line = predicate in META or (predicate.name == "call" and predicate.arity > 0)
    return in_line or predicate in BUILTINS or predicate in library()


class Procedures:
    """The procedures of one program. `tabled` ones keep their answers, so that cycles end."""

    def __init__(self, program: Program, tabled: Collection[Predicate]) -> None:
        self.program = program
        self.tabled = tabled
        self.own: dict[Predicate, Procedure] = {}
        self.provided: dict[Predicate, Procedure] = {}

    def compiler(self) -> Compiler:
        return Compiler(self.link, self.program.definitions.__contains__)

    def link(self, predicate: Predicate) -> Procedure:
        definition = self.program.definitions.get(predicate)
        if definition is None:
            return self.link_provided(predicate)
        if predicate not in self.own:
            symbols = self.program.symbols
            self.own[predicate] = Procedure(
                None if definition.rules else FactTable(definition.facts, symbols),
                partial(self._compile, definition),
                predicate in self.tabled,
            )
        return self.own[predicate]

    def _compile(self, definition: Definition) -> list[Code]:
        """A long run of facts among rules becomes one clause that looks them up."""
        symbols, compiled = self.program.symbols, []
        for part in definition.parts:
            if isinstance(part, Clause) or part.shape[1] < _MANY_FACTS:
                clauses = Definition(definition.predicate, [part]).clauses(symbols)
                compiled += [self.compiler().clause(clause) for clause in clauses]
            else:
                args = tuple(Slot(n + 1) for n in range(len(part)))
                call = Instruction(CALL, args=args, target=Procedure(FactTable(part, symbols)))
                compiled.append(Code(args, call, len(args) + 1))
        return compiled

    def link_provided(self, predicate: Predicate) -> Procedure:
        if predicate not in self.provided:
            function = BUILTINS.get(predicate)
            if function is None and predicate not in library():
                function = partial(self._undefined, predicate)
            self.provided[predicate] = Procedure(function, partial(self._from_library, predicate))
        return self.provided[predicate]

    def _from_library(self, predicate: Predicate) -> list[Code]:
        return [
            Compiler(self.link_provided, lambda _: False).clause(c) for c in library()[predicate]
        ]

    def _undefined(self, predicate: Predicate, *_: Term) -> Outcome:
        if _EFFECTS.fullmatch(predicate.name):
            hint = "A knowledge base is data: it cannot change itself or reach outside."
            raise fault("permission_error", "call", "procedure", indicator(predicate), hint=hint)
        nearest = did_you_mean(str(predicate), map(str, self.program.definitions))
        raise fault("existence_error", "procedure", indicator(predicate), hint=nearest)
