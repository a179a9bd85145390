"""What the models of sequences share, and the two ways in which a source of sequences is used."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from relearn.data.labels import Target
from relearn.data.sequences import Alphabet, Sequences
from relearn.data.table import Column, Matrix
from relearn.engine.jit import Floats
from relearn.errors import count, printable
from relearn.models.explanations import Reason
from relearn.models.predictor import OfTexts, probabilities
from relearn.models.sequence_kernels import LEAST
from relearn.models.size import Size, total
from relearn.models.table_model import Schema

LINES_SHOWN, STEPS_SHOWN = 60, 40


class Diagram(NamedTuple):
    """Each state has lines of text, and may be final. An edge from -1 is a way to begin."""

    states: list[tuple[list[str], bool]]
    edges: list[tuple[int, int, str]]


class Source:
    """Gives each sequence a probability."""

    ends = False  # whether its length is part of that

    def chances(self, sequences: Sequences) -> tuple[Floats, Floats]:
        """Of each symbol after those before it; and of each sequence's stopping where it does."""
        raise NotImplementedError

    def predictions(self, sequences: Sequences, alphabet: Alphabet) -> Sequence[str | list[str]]:
        raise NotImplementedError

    @property
    def size(self) -> Size:
        raise NotImplementedError

    def summary(self) -> str:
        raise NotImplementedError

    def text(self, alphabet: Alphabet) -> str:
        raise NotImplementedError

    def diagram(self, alphabet: Alphabet) -> Diagram:
        raise NotImplementedError

    def log_chances(self, sequences: Sequences) -> Floats:
        each, ends = self.chances(sequences)
        owners = np.repeat(np.arange(sequences.size), sequences.lengths)
        return np.bincount(owners, logs(each), sequences.size) + logs(ends)

    def steps(self, sequence: Sequences, alphabet: Alphabet) -> Iterator[tuple[str, float]]:
        """The symbols of one sequence, each with the logarithm of its probability."""
        each, ends = self.chances(sequence)
        names = [*map(alphabet.name, sequence.symbols.tolist()), *["(end)"] * self.ends]
        return zip(names, logs(np.append(each, ends)).tolist(), strict=False)


def logs(chances: Floats) -> Floats:
    """Finite, so that an impossible symbol costs much and spoils nothing."""
    return np.log(np.maximum(chances, LEAST))


def first_states(lines: list[str], states: int) -> list[str]:
    """The lines of those that are shown, and then the number of the others."""
    more = states - LINES_SHOWN
    return lines[:LINES_SHOWN] + [f"... and {count(more, 'more state')}"] * (more > 0)


def first_steps(reasons: list[Reason]) -> list[Reason]:
    """Those of a long sequence's later symbols are added up."""
    rest = reasons[STEPS_SHOWN:]
    amount = None if not rest or rest[0].amount is None else sum(r.amount or 0 for r in rest)
    return reasons[:STEPS_SHOWN] + [Reason(f"{len(rest):,} more", amount=amount)] * bool(rest)


@dataclass(frozen=True)
class SequenceModel:
    """Of sequences with no classes. `target` names any column that held their states."""

    target: Target
    schema: Schema
    alphabet: Alphabet
    source: Source

    @property
    def size(self) -> Size:
        return self.source.size

    def summary(self) -> str:
        return self.source.summary()

    def __str__(self) -> str:
        return self.source.text(self.alphabet)


@dataclass(frozen=True)
class ByClass(OfTexts):
    """Bayes' rule, with a source for each class."""

    alphabet: Alphabet
    priors: Floats
    sources: tuple[Source, ...]

    def outputs(self, values: Matrix) -> Floats:
        sequences = self.alphabet.encode(values)
        scores = np.column_stack([source.log_chances(sequences) for source in self.sources])
        return probabilities(scores + logs(self.priors), len(self.priors))

    def warnings(self, values: Matrix) -> list[str]:
        return self.alphabet.warnings(self.alphabet.encode(values))

    def reasons(self, text: str, label: int, target: Target) -> tuple[str, list[Reason]]:
        sequence = self.alphabet.encode([text])
        scores = np.array([source.log_chances(sequence)[0] for source in self.sources])
        scores[label] = -np.inf
        rival = int((scores + logs(self.priors)).argmax())
        own, other = (self.sources[n].steps(sequence, self.alphabet) for n in (label, rival))
        reasons = [
            Reason("to begin with", amount=float(np.diff(logs(self.priors[[rival, label]]))[0]))
        ]
        reasons += [
            Reason(name, amount=a - b) for (name, a), (_, b) in zip(own, other, strict=True)
        ]
        names = " against ".join(printable(target.texts[n]) for n in (label, rival))
        return f"What each symbol adds to the log-odds of {names}:", first_steps(reasons)

    @property
    def size(self) -> Size:
        return total([source.size for source in self.sources])

    def summary(self) -> str:
        return f"A model for each class, with {count(self.size.rules, 'state')} in all"

    def text(self, columns: Sequence[Column], target: Target) -> str:
        parts = zip(target.texts, self.priors / self.priors.sum(), self.sources, strict=True)
        return "\n\n".join(
            f"For {printable(name)}, with a share of {share:.3f}:\n{source.text(self.alphabet)}"
            for name, share, source in parts
        )
