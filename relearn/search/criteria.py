"""What makes one rule, or one set of rules, better than another. Everything is in bits."""

from dataclasses import dataclass, replace
from math import log2
from typing import NamedTuple, TypeVar

import numpy as np

from relearn.engine.jit import Floats, Mask

Count = TypeVar("Count", float, Floats)

# A naive code for a rule is longer than it need be, since many rules say the same thing.
_RULE_WEIGHT = 0.4
# To pass for clean, data must be fitted briefly by a sterner measure, give or take some bits.
_STERN_WEIGHT = 0.6
_CLEAN_DATA_BITS = 16.0
_TOO_FEW_TO_SHOW_NOISE = 40
# A missed positive may be a rare case with a rule of its own. An exception is less likely.
_CONDITIONS_PER_MISS, _CONDITIONS_PER_EXCEPTION = 6.0, 2.5


def label_bits(positives: Count, negatives: Count) -> Count:
    """The cost of saying which members of a set are the positive ones."""
    total = positives + negatives
    bits: Count = _times_log(total) - _times_log(positives) - _times_log(negatives)
    return bits


def split_bits(
    positives: Count, negatives: Count, kept_positives: Count, kept_negatives: Count
) -> Count:
    """What it saves to label the part of a set that is kept apart from the rest."""
    rest = label_bits(abs(positives - kept_positives), abs(negatives - kept_negatives))
    saved: Count = (
        label_bits(positives, negatives) - label_bits(kept_positives, kept_negatives) - rest
    )
    return saved


def _times_log(count: Count) -> Count:
    if isinstance(count, float):
        return count * log2(count) if count > 0 else 0.0
    return count * np.log2(np.maximum(count, 1e-300))


def information_gain(positives: Floats, negatives: Floats, prior: float | Floats) -> Floats:
    """FOIL's gain: the bits saved on the positives that remain, starting at precision `prior`."""
    precision = positives / np.maximum(positives + negatives, 1e-300)
    return positives * np.log2(np.maximum(precision, 1e-300) / prior)


class Fit(NamedTuple):
    """What some rules cost, and what they cover together."""

    rule_bits: float
    positives: float
    negatives: float


@dataclass(frozen=True)
class Criterion:
    """Description length, for a problem with these totals.

    The labels are coded at the error rates that the rules show, so an error is cheap in noisy
    data and dear in clean data. In an `open_world` the negatives are only unlabelled tuples:
    covering one is no error, though it makes the positives dearer to pick out.
    """

    positives: float
    negatives: float
    condition_bits: float
    open_world: bool = False
    max_negatives: float = np.inf
    min_positives: float = 0.0
    min_precision: float = 0.0
    stern: bool = False

    @property
    def weight(self) -> float:
        """What a bit of a rule counts for. With no negatives, only this holds memorising back."""
        return 1.0 if self.open_world else _STERN_WEIGHT if self.stern else _RULE_WEIGHT

    @property
    def clean_data_bits(self) -> float:
        """How much longer an exact fit may be. A handful of examples gets the benefit of doubt."""
        return _CLEAN_DATA_BITS + max(0.0, _TOO_FEW_TO_SHOW_NOISE - self.positives - self.negatives)

    @property
    def exact_fit_bits(self) -> float:
        """The price of the first error. The more examples fit, the less likely noise becomes."""
        examples = self.positives + (0.0 if self.open_world else self.negatives)
        return max(self.weight * self.condition_bits, 2 * log2(examples + 1) - 6)

    def theory_bits(self, rule_bits: float, positives: float, negatives: float) -> float:
        """For rules that cost `rule_bits` and together cover so many."""
        missed = self.positives - positives
        exact = self.errors(positives, negatives) < 0.5
        labels = label_bits(positives, negatives) + label_bits(missed, self.negatives - negatives)
        return self.weight * rule_bits + labels + (0.0 if exact else self.exact_fit_bits)

    def price(self, bits: Count, positives: Count, negatives: Count) -> Count:
        """What a rule costs for each positive that it adds: greedy set cover takes the cheapest."""
        total = self.weight * bits + label_bits(positives, negatives)
        price: Count = total / (positives + 1e-300)
        return price

    def errors(self, positives: float, negatives: float) -> float:
        return self.positives - positives + (0.0 if self.open_world else negatives)

    def prefers_exact(self, exact: Fit, short: Fit) -> bool:
        """Whether rules that fit exactly beat shorter ones that leave errors.

        Data that can be fitted exactly at all is likely clean. What speaks against it is a much
        longer description, or so many conditions for each error that they must be memorising it.
        """
        stern = replace(self, stern=True)
        conditions = _CONDITIONS_PER_MISS * (self.positives - short.positives)
        conditions += 0.0 if self.open_world else _CONDITIONS_PER_EXCEPTION * short.negatives
        modest = exact.rule_bits - short.rule_bits <= conditions * self.condition_bits
        return (
            modest and stern.theory_bits(*exact) <= stern.theory_bits(*short) + self.clean_data_bits
        )

    def allows(self, positives: Count, negatives: Count) -> Mask:
        """Whether a rule that covers so many is within the limits that the task sets."""
        allowed: Mask = np.greater_equal(positives, self.min_positives)
        if not self.open_world and (self.min_precision or self.max_negatives < np.inf):
            allowed &= positives >= self.min_precision * (positives + negatives)
            allowed &= negatives <= self.max_negatives
        return allowed

    def accepts(self, positives: Count, negatives: Count) -> Mask:
        """Whether it is also right more often than not; in an open world, than chance."""
        odds = self.positives / max(self.negatives, 1.0) if self.open_world else 1.0
        return self.allows(positives, negatives) & (positives > odds * negatives)
