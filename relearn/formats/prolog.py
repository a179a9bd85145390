"""Reads Prolog files into background, examples and bias. Content decides which is which."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from relearn.data.bias import Declarations
from relearn.engine.jit import Ids, Longs
from relearn.engine.program import Program
from relearn.engine.scanner import Facts, Scanner
from relearn.errors import Place, ReadError, RelearnError
from relearn.formats import aleph, asp, popper
from relearn.logic.clauses import CAPITAL_HINT, Clause, refuse_hyphenated_name, to_clause
from relearn.logic.limits import MAX_ARITY, MAX_INCLUDE_DEPTH, check_arity
from relearn.logic.operators import CLPFD, SPECIFIERS
from relearn.logic.reader import Reader, Sentence
from relearn.logic.source import Source
from relearn.logic.terms import (
    NIL,
    Predicate,
    String,
    Struct,
    Term,
    TermTooLarge,
    Var,
    arguments,
    compound,
    is_callable,
    is_ground,
    match,
    operands,
    predicate_of,
    split_list,
)
from relearn.logic.writer import write

Role = Literal["background", "positive", "negative"]

MAX_ERRORS = 100
_LONGEST_STATEMENT = 10_000  # bytes, of one in Popper's own syntax
_LABELS = {Predicate("pos", 1): True, Predicate("neg", 1): False}
_SECTIONS: dict[str, Role] = {
    **dict.fromkeys(["begin_bg", "end_bg", "end_in_pos", "end_in_neg"], "background"),
    "begin_in_pos": "positive",
    "begin_in_neg": "negative",
}
_HARMLESS = {"discontiguous", "multifile", "style_check", "module", "encoding", "aleph"}


class Labelled(NamedTuple):
    """Examples from one file, with where each stands in it."""

    predicate: Predicate
    columns: Ids
    positive: bool
    offsets: Longs


@dataclass
class _File:
    source: Source
    path: Path
    role: Role
    facts: list[Facts | Sentence] = field(default_factory=list)
    examples: list[Labelled] = field(default_factory=list)


class Consulter:
    """Gathers any number of files. Errors are collected, so that one run can list them all."""

    def __init__(self) -> None:
        self.program = Program()
        self.declarations = Declarations()
        self.reader = Reader()
        self.errors: list[RelearnError] = []
        self.warnings: list[str] = []
        self.examples: dict[Path, list[list[Labelled]]] = {}  # by the file that brought them
        self.files: dict[Path, str] = {}
        self._open: list[_File] = []
        self._has_warned_of_names = False

    def consult(self, path: Path, role: Role = "background") -> None:
        if path.resolve() not in self.files:
            self.read(Source.open(path), path, role)

    def read(self, source: Source, path: Path, role: Role = "background") -> None:
        self.files[path.resolve()] = source.name
        file = _File(source, path, role)
        self._open.append(file)
        self.examples.setdefault(self._open[0].path.resolve(), []).append(file.examples)
        try:
            self._read_sentences(file)
            self._store(file)
        finally:
            self._open.pop()

    def _read_sentences(self, file: _File) -> None:
        source, scanner = file.source, Scanner(file.source, self.program.symbols)
        offset = source.beginning()
        while len(self.errors) < MAX_ERRORS:
            runs, offset = scanner.scan(offset, self.reader.double_quotes == "string")
            for facts in runs:
                try:
                    self._take_facts(file, facts)
                except ReadError as error:
                    self.errors.append(error)
            span = source.sentence(offset)
            if span is None:
                return
            offset = span[1] + 1
            try:
                sentence = self._parse(source, *span)
                if sentence.term == "end_of_file":
                    return
                self._take_sentence(file, sentence, span[0])
            except RelearnError as error:
                self.errors.append(error)
            except (RecursionError, TermTooLarge):
                self.errors.append(ReadError("this clause is too large", source.place(span[0])))

    def _parse(self, source: Source, start: int, stop: int) -> Sentence:
        try:
            return self.reader.sentence(source, start, stop)
        except ReadError:
            if stop - start > _LONGEST_STATEMENT:
                raise
            text = source.data[start:stop].decode()
            term = asp.read_statement(text)
            if term is not None and stop < len(source.data) and popper.is_declaration(term):
                return Sentence(term, source.place(start))
            if term is None and popper.looks_like_constraint(text):
                raise popper.unsupported("constraint", source.place(start)) from None
            raise

    def _take_sentence(self, file: _File, sentence: Sentence, offset: int) -> None:
        term, place = sentence
        directive = match(term, ":-", 1) or match(term, "?-", 1)
        if directive and not popper.is_declaration(term):
            for goal in operands(directive[0]):
                self._run_directive(file, goal, place)
        elif is_callable(term) and predicate_of(term) in aleph.AS_FACTS:
            self._run_directive(file, term, place)
        elif file.role != "background" or (match(term, "pos", 1) or match(term, "neg", 1)):
            self._take_example(file, sentence, offset)
        else:
            file.facts.append(sentence)

    def _take_example(self, file: _File, sentence: Sentence, offset: int) -> None:
        term, place = sentence
        if match(term, ":-", 2) or not arguments(term):
            raise ReadError("an example is a fact, such as p(a)", place)
        if not is_ground(term):
            raise ReadError("an example cannot hold a variable", place, CAPITAL_HINT)
        for part in (term, *(arguments(term) if predicate_of(term) in _LABELS else ())):
            refuse_hyphenated_name(part, place)
        row = self.program.symbols.intern_all(arguments(term))[:, None]
        self._take_facts(file, Facts(predicate_of(term), row, np.array([offset])))

    def _take_facts(self, file: _File, facts: Facts) -> None:
        predicate, columns, offsets = facts
        symbols = self.program.symbols
        _check_width(file, predicate, offsets)
        if predicate in _LABELS:
            functors, arities = symbols.headers(columns[0])
            kinds = functors.astype(np.int64) << 32 | arities
            for kind in dict.fromkeys(kinds[np.flatnonzero(np.diff(kinds, prepend=-2))].tolist()):
                chosen = kinds == kind
                if kind < 0:  # pos(a) says nothing of any predicate, so it is an ordinary fact
                    file.facts.append(Facts(predicate, columns[:, chosen], offsets[chosen]))
                    continue
                target = Predicate(str(symbols.term(kind >> 32)), kind & 0xFFFFFFFF)
                _check_width(file, target, offsets[chosen])
                _, inner = symbols.arguments(columns[0, chosen], *target)
                file.examples.append(Labelled(target, inner, _LABELS[predicate], offsets[chosen]))
        elif file.role != "background":
            file.examples.append(Labelled(predicate, columns, file.role == "positive", offsets))
        elif predicate in popper.DECLARATIONS:
            file.facts += self._as_sentences(file, facts)
        else:
            file.facts.append(facts)

    def _as_sentences(self, file: _File, facts: Facts) -> Iterator[Sentence]:
        rows = self.program.symbols.rows(facts.columns)
        for row, offset in zip(rows, facts.offsets.tolist(), strict=True):
            yield Sentence(compound(facts.predicate.name, *row), file.source.place(offset))

    def _store(self, file: _File) -> None:
        """Add what has been read of a file so far to the program, or to the bias."""
        parts, file.facts = file.facts, []
        sentences = [part for part in parts if isinstance(part, Sentence)]
        bias = [sentence for sentence in sentences if popper.is_declaration(sentence.term)]
        helpers = popper.helpers(bias)
        for part in parts:
            if isinstance(part, Facts) and part.predicate in helpers:
                bias += self._as_sentences(file, part)
            elif isinstance(part, Facts):
                self.program.add_facts(part.predicate, part.columns)
            elif popper.is_declaration(part.term):
                continue
            elif popper.head_predicate(part.term) in helpers:
                bias.append(part)
            else:
                self._add_clause(*part)
        if bias:
            reader = popper.BiasReader(bias, self.declarations)
            reader.read()
            self.errors += reader.errors

    def _add_clause(self, term: Term, place: Place) -> None:
        try:
            clause = to_clause(term, place)
        except ReadError as error:
            self.errors.append(error)
            return
        if clause.predicate in _LABELS and type(arguments(clause.head)[0]) is Struct:
            self.errors.append(
                ReadError("an example is a fact, not a rule", place, "List each one.")
            )
        if (name := _capitalised_name(clause)) and not self._has_warned_of_names:
            self._has_warned_of_names = True
            warning = f"{place}: {name} is a variable, so this fact holds of anything there."
            self.warnings.append(f"{warning} {CAPITAL_HINT}")
        aleph_task = self.declarations.heads or not clause.predicate.arity
        if aleph_task and clause.predicate in aleph.HOOKS and clause.body:
            self.warnings.append(f"{place}: Aleph's {clause.predicate} has no effect here.")
            if not clause.predicate.arity:
                return  # a clause for `false` would change what the built-in means
        self.program.add_clause(clause)

    def _run_directive(self, file: _File, goal: Term, place: Place) -> None:
        if not is_callable(goal):
            raise ReadError(f"{write(goal)} is not a directive", place)
        predicate, args = predicate_of(goal), arguments(goal)
        warning = None
        if predicate in aleph.DIRECTIVES:
            warning = aleph.declare(goal, place, self.declarations)
        elif predicate == ("op", 3):
            self._declare_operators(*args, place=place)
        elif predicate.name in ("dynamic", "table") and args:
            for item in _items(args[0]):
                self._declare_predicate(item, predicate.name == "table", place)
        elif predicate.name in ("consult", "include", "ensure_loaded", "use_module") and args:
            self._include(file, args[0], place)
        elif split_list(goal)[0]:
            self._include(file, goal, place)
        elif predicate == ("set_prolog_flag", 2) and args[0] == "double_quotes":
            self.reader.double_quotes = str(args[1])
        elif predicate.name in _SECTIONS:
            file.role = _SECTIONS[predicate.name]
        elif predicate.name not in _HARMLESS:
            warning = f"the directive {predicate} is not run."
        if warning:
            self.warnings.append(f"{place}: {warning}")

    def _declare_operators(self, priority: Term, kind: Term, names: Term, *, place: Place) -> None:
        for name in _items(names):
            if type(priority) is not int or not 0 <= priority <= 1200 or kind not in SPECIFIERS:
                hint = f"Give a priority from 0 to 1200 and one of {', '.join(SPECIFIERS)}."
                raise ReadError("this operator declaration is malformed", place, hint)
            if not isinstance(name, str) or name in (",", "|", "{}"):
                raise ReadError(f"{write(name)} cannot be declared an operator", place)
            self.reader.operators.declare(priority, str(kind), name)

    def _declare_predicate(self, item: Term, tabled: bool, place: Place) -> None:
        for indicator in _items((match(item, "as", 2) or (item,))[0]):
            if (
                tabled
                and is_callable(indicator)
                and predicate_of(indicator).name not in ("/", "//")
            ):
                raise ReadError("tabling with modes is not supported", place, "Table name/arity.")
            predicate = aleph.read_indicator(indicator, place)
            self.program.declare(predicate)
            if tabled:
                self.program.tabled.add(predicate)

    def _include(self, file: _File, names: Term, place: Place) -> None:
        self._store(file)  # clauses keep their order around an included file
        for name in _items(names):
            if library := match(name, "library", 1):
                self.reader.operators.declare_all(*(CLPFD if library[0] == "clpfd" else ()))
                continue
            steps = [s.text if isinstance(s, String) else s for s in operands(name, "/")]
            if not all(isinstance(step, str) for step in steps):
                raise ReadError(f"{write(name)} is not a file name", place)
            given = file.path.parent.joinpath(*map(str, steps))
            found = next((p for p in (Path(f"{given}.pl"), given) if os.path.isfile(p)), None)
            if found is None:
                raise ReadError(f"there is no file {write(name)} beside this one", place)
            if len(self._open) >= MAX_INCLUDE_DEPTH:
                message = f"files include each other over {MAX_INCLUDE_DEPTH} deep"
                raise ReadError(message, place, "Include them all from one file.")
            self.consult(found, file.role)


def _check_width(file: _File, predicate: Predicate, offsets: Longs) -> None:
    if predicate.arity > MAX_ARITY:  # finding a place takes a while
        check_arity(predicate.arity, file.source.place(int(offsets[0])))


def _items(term: Term) -> list[Term]:
    """The members of a list or of a comma-separated sequence."""
    members, tail = split_list(term)
    return members if tail == NIL else operands(term)


def _capitalised_name(clause: Clause) -> str | None:
    """As in `parent(Tom, bob)`: a fact of plain names, some of which were taken for variables."""
    args = () if clause.body else arguments(clause.head)
    names = [arg.name for arg in args if type(arg) is Var]
    is_plain = all(type(arg) is Var or (is_ground(arg) and arg != NIL) for arg in args)
    is_alone = is_plain and len(set(names)) == len(names)
    return next((n for n in names if is_alone and re.fullmatch(r"[A-Z][a-z]{2,}", n)), None)
