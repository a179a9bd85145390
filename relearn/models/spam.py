"""The spam filter as a model, which can be validated and saved like any other."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from relearn.data.labels import Target
from relearn.data.table import Column, Matrix
from relearn.engine.jit import Floats
from relearn.errors import aligned, count, printable
from relearn.mail.messages import as_text
from relearn.mail.scoring import Counts, Recipe, Scorer, Verdict
from relearn.mail.tokens import tokens_of
from relearn.models.explanations import Reason
from relearn.models.predictor import OfTexts, amount
from relearn.models.size import Size

_SHOWN = 15


@lru_cache(maxsize=1 << 14)
def message_tokens(message: str) -> tuple[str, ...]:
    """Remembered, since each fold of a validation asks for them again."""
    return tuple(map(sys.intern, tokens_of(as_text(message))))


@dataclass(frozen=True)
class SpamModel(OfTexts):
    recipe: Recipe
    known: Mapping[str, Counts]
    totals: Counts
    positive: int  # the class that is spam

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.recipe, self.totals)

    def verdict(self, message: str) -> Verdict:
        return self._scorer.verdict(message_tokens(message), self.known)

    def _judged(self, messages: Matrix) -> Floats:
        """For each, whether it is spam, and the probability."""
        found = [self._scorer.judge(message_tokens(each), self.known) for each in messages]
        return np.array(found, float).reshape(-1, 2).T

    def outputs(self, values: Matrix) -> Floats:
        spam = self._judged(values)[1]
        return np.column_stack([1 - spam, spam] if self.positive else [spam, 1 - spam])

    def decide(self, values: Matrix) -> np.ndarray:
        return (self._judged(values)[0] == self.positive).astype(np.uint8)

    def reasons(self, text: str, label: int, target: Target) -> tuple[str, list[Reason]]:
        sign, recipe = 1 if label == self.positive else -1, self.recipe
        reasons = [Reason("to begin with", amount=sign * recipe.offset)]
        for token, spam, ham, log_odds in self.verdict(text).clues:
            seen = f"in {amount(spam)} spam and {amount(ham)} wanted"
            reasons.append(
                Reason(printable(token), note=seen, amount=sign * recipe.slope * log_odds)
            )
        return (
            f"What its telling tokens add to the log-odds of {printable(target.texts[label])}:",
            reasons,
        )

    @property
    def size(self) -> Size:
        return Size(2, len(self.known))

    def summary(self) -> str:
        return f"A spam filter of {count(len(self.known), 'token')}"

    def text(self, columns: Sequence[Column], target: Target) -> str:
        names = target.texts[::-1] if self.positive else target.texts
        rows = [
            ["Messages with", *map(printable, names)],
            ["(anything)", *map(amount, self.totals)],
        ]
        ranked = sorted(self.known, key=lambda token: (-self._scorer[self.known[token]], token))
        shown = dict.fromkeys(ranked[:_SHOWN] + ranked[-_SHOWN:])
        rows += [[printable(token), *map(amount, self.known[token])] for token in shown]
        recipe = self.recipe
        rule = (
            f"It goes by the {recipe.telling} most telling tokens, with a weight of "
            f"{recipe.ham_weight:g} for wanted mail and a threshold of {recipe.threshold:g}."
        )
        return "\n".join([*aligned(rows), "", rule])
