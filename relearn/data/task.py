"""A learning task: background knowledge, examples of a target, and any declared bias."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from relearn.data.bias import Declarations
from relearn.data.graph import HeldOut
from relearn.engine.jit import Floats, Ids, Mask
from relearn.engine.procedures import is_provided
from relearn.engine.program import Program
from relearn.engine.rowset import distinct
from relearn.engine.symbols import Symbols
from relearn.errors import RelearnError, count, did_you_mean
from relearn.logic.reader import Reader, read_term
from relearn.logic.terms import Predicate, Struct, Term, arguments, compound, predicate_of


class Examples(NamedTuple):
    """Ground atoms of one predicate, in input order."""

    predicate: Predicate
    columns: Ids  # (arity, examples)
    positive: Mask
    files: Ids | None = None  # the number of the file that each came from

    @property
    def size(self) -> int:
        return len(self.positive)

    def take(self, chosen: np.ndarray) -> "Examples":
        files = None if self.files is None else self.files[chosen]
        return Examples(self.predicate, self.columns[:, chosen], self.positive[chosen], files)

    def terms(self, symbols: Symbols) -> list[Term]:
        return [compound(self.predicate.name, *row) for row in symbols.rows(self.columns)]

    def __str__(self) -> str:
        positives = int(self.positive.sum())
        return f"{positives:,} positive and {count(self.size - positives, 'negative example')}"


@dataclass
class Task:
    """`program` is the background as it was read, even if it defines the target."""

    program: Program
    labelled: dict[Predicate, Examples] = field(default_factory=dict)
    declarations: Declarations = field(default_factory=Declarations)
    named_target: Predicate | None = None
    ignored: frozenset[Predicate] = frozenset()
    counts_repeats: bool = False  # whether an example weighs more for being listed again
    files: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    reader: Reader = field(default_factory=Reader)  # with the operators that the files declared
    held_out: HeldOut | None = None  # if the facts are the triples of a graph
    folds: "tuple[Callable[[], tuple[Task, Task]], ...]" = ()  # given, each with its own background

    @property
    def target(self) -> Predicate:
        declared = self.declarations.targets
        choices = [p for p in self.labelled if p in declared] or [*self.labelled] or declared
        if self.named_target:
            return self.named_target
        if len(choices) == 1:
            return choices[0]
        if choices:
            names = ", ".join(map(str, choices))
            raise RelearnError(f"there are several targets: {names}", hint="Choose one with -t.")
        if ("pos", 1) in self.program.definitions:
            hint = "An example has arguments, as in pos(eastbound(train1))."
            raise RelearnError("the pos/1 facts are not examples of any predicate", hint=hint)
        raise RelearnError(
            "there are no examples",
            hint="Give them as pos(...) and neg(...) facts, or name a predicate with -t.",
        )

    def examples(self, target: Predicate | None = None) -> Examples:
        """The target's `pos` and `neg` facts; or, if there are none, its plain facts."""
        target = target or self.target
        return self.labelled.get(target) or self._plain_facts(target)

    def questions(self, target: Predicate) -> Examples:
        """The target's plain facts; or, if there are none, its `pos` and `neg` facts."""
        definition = self.program.definitions.get(target)
        if definition is None or self.held_out or not definition.facts.shape[1]:
            return self.examples(target)
        return self._plain_facts(target)

    def _plain_facts(self, target: Predicate) -> Examples:
        definition = self.program.definitions.get(target)
        if definition is None or not definition.facts.shape[1]:
            nearest = did_you_mean(
                str(target), map(str, [*self.labelled, *self.program.definitions])
            )
            hint = "Give them as pos(...) and neg(...) facts."
            if nearest and definition is None:
                hint = f"{nearest} If not, g{hint[1:]}"
            raise RelearnError(f"there are no examples of {target}", hint=hint)
        return Examples(target, definition.facts, np.ones(definition.facts.shape[1], np.bool_))

    def outputs(self) -> Floats | None:
        """The last arguments of the examples, if all are positive and the rest gives one number."""
        _, columns, positive, _ = self.examples()
        numbers = self.program.symbols.numbers[columns[-1]]
        if len(columns) < 2 or not positive.all() or not np.isfinite(numbers).all():
            return None
        return numbers if distinct(columns[:-1]).shape == distinct(columns)[:-1].shape else None

    def gives_measurements(self) -> bool:
        outputs = self.outputs()
        return outputs is not None and bool((outputs % 1).any())

    def with_examples(self, examples: Examples) -> "Task":
        """The same background with only these examples, which are also its questions."""
        target = examples.predicate
        program = self.program.redefined(target, [])
        return replace(self, program=program, labelled={target: examples}, named_target=target)

    def asking(self, *atoms: str) -> "Task":
        """The same background with these atoms, such as `eastbound(t1)`, as its questions."""
        terms, task = [read_term(atom, "question", self.reader) for atom in atoms], self.fork()
        is_plain = all(type(term) is Struct and term.ground for term in terms)
        if not is_plain or len(predicates := {*map(predicate_of, terms)}) != 1:
            raise RelearnError("questions are atoms of one predicate, with no variables")
        rows = [task.program.symbols.intern_all(arguments(term)) for term in terms]
        columns, positive = np.array(rows).T.copy(), np.ones(len(rows), np.bool_)
        return task.with_examples(Examples(predicates.pop(), columns, positive))

    def __deepcopy__(self, _: object) -> "Task":
        """Nothing changes a task, so the clones that scikit-learn makes of a learner share it."""
        return self

    def fork(self) -> "Task":
        """A task that can intern new terms without touching this one."""
        return replace(self, program=self.program.fork())

    def background(self, target: Predicate) -> Program:
        """The program with the target emptied, so that no example can prove itself."""
        program = self.program.redefined(target, [])
        declared = self.declarations
        named = [*declared.body_predicates, *(mode.predicate for mode in declared.modes)]
        for predicate in named:
            if predicate not in program.definitions and not is_provided(predicate):
                program.declare(predicate)
        return program

    def background_text(self) -> str:
        definitions = self.program.definitions.values()
        facts = sum(definition.facts.shape[1] for definition in definitions)
        rules = sum(len(definition.rules) for definition in definitions)
        predicates = count(len(definitions), "predicate")
        return f"{count(facts, 'fact')} and {count(rules, 'rule')} of {predicates}"

    def __str__(self) -> str:
        if self.held_out:
            relations, asked = self.program.definitions.values(), self.held_out.asked.shape[1]
            facts = count(sum(each.facts.shape[1] for each in relations), "triple")
            text = (
                f"{facts} of {count(len(relations), 'relation')}"
                + f"; {asked:,} held out" * bool(asked)
            )
            return f"Read {count(len(self.files), 'file')}: {text}."
        parts = [f"{examples} of {predicate}" for predicate, examples in self.labelled.items()]
        parts.append(self.background_text())
        declared = self.declarations
        if declared.modes:
            parts.append(count(len(declared.modes), "mode"))
        if declared.body_predicates:
            parts.append(f"a bias of {count(len(declared.body_predicates), 'predicate')}")
        return f"Read {count(len(self.files), 'file')}: {'; '.join(parts)}."
