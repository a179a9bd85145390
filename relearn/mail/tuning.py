"""Fits a recipe to the training messages, each judged as if it had not been learned."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from math import log
from typing import NamedTuple

from relearn.mail.scoring import Counts, Recipe, Scorer, Wishes, logistic, rare_words

_HAM_WEIGHTS, _USUAL = (2.0, 1.4, 1.0, 0.7), 0.95
_FEWEST, _MOST_TOKENS, _STEPS = 10, 600_000, 25


class Lesson(NamedTuple):
    tokens: Collection[str]
    is_spam: bool
    weight: float = 1


def counted(lessons: Iterable[Lesson]) -> tuple[dict[str, Counts], Counts]:
    """For each token, and for all the messages."""
    spam, ham, totals = dict[str, float](), dict[str, float](), list[float]([0, 0])
    for tokens, is_spam, weight in lessons:
        own = spam if is_spam else ham
        totals[not is_spam] += weight
        for token in tokens:
            own[token] = own.get(token, 0) + weight
    known = {token: (spam.get(token, 0), ham.get(token, 0)) for token in spam.keys() | ham.keys()}
    return known, (totals[0], totals[1])


def spacing(tokens: int) -> int:
    """Of the messages to tune on, if all of them have this many tokens."""
    return 1 + tokens // _MOST_TOKENS


def tuned(
    wishes: Wishes,
    lessons: Sequence[Lesson],
    known: Mapping[str, Counts],
    totals: Counts,
    check: Callable[[], None] = lambda: None,
) -> Recipe:
    """With the weight of wanted mail, and the calibration, under which the labels are likeliest."""
    recipe, labels = wishes.recipe(), [lesson.is_spam for lesson in lessons]
    if recipe.preset == "graham" or not all(totals):
        return recipe
    # A full folder of spam beside a new inbox is no reason to doubt the next message.
    surplus = round(max(0.0, log(totals[0] / totals[1])), 6)
    if min(sum(labels), len(labels) - sum(labels)) < _FEWEST:
        return recipe._replace(offset=-surplus)
    check()
    held_out = [_without(lesson, known) for lesson in lessons]
    wanted = (counts for counts, is_spam in zip(held_out, labels, strict=True) if not is_spam)
    shares = sorted(rare / (1 + common) for rare, common in map(rare_words, wanted))
    recipe = recipe._replace(usual_rare=round(shares[int(_USUAL * len(shares))], 6))
    held_out, fits = [*map(Scorer(recipe, totals).trusted, held_out)], {}
    for weight in [wishes.ham_weight] if wishes.ham_weight else _HAM_WEIGHTS:
        check()
        scorer = Scorer(recipe._replace(ham_weight=weight), totals)
        telling = (scorer.most_telling(counts.values()) for counts in held_out)
        fits[weight] = _calibrated([*map(sum, telling)], labels)
    best = min(fits, key=fits.__getitem__)
    return recipe._replace(ham_weight=best, slope=fits[best][1], offset=fits[best][2] - surplus)


def _without(lesson: Lesson, known: Mapping[str, Counts]) -> Mapping[str, Counts]:
    """The counts of its tokens in the other messages."""
    own, tokens = (lesson.weight, 0) if lesson.is_spam else (0, lesson.weight), lesson.tokens
    others = ((spam - own[0], ham - own[1]) for spam, ham in map(known.__getitem__, tokens))
    return dict(zip(tokens, others, strict=True))


def _calibrated(sums: Sequence[float], labels: Sequence[bool]) -> tuple[float, float, float]:
    """The loss, slope and offset of Platt's fit, by Newton's steps from 0."""
    spam = sum(labels)
    aims = 1 / (len(labels) - spam + 2), (spam + 1) / (spam + 2)
    slope = offset = 0.0
    for _ in range(_STEPS):
        by_slope = by_offset = squares = products = ones = 0.0
        for x, label in zip(sums, labels, strict=True):
            chance = logistic(slope * x + offset)
            error, curve = aims[label] - chance, chance * (1 - chance) + 1e-9
            by_slope, by_offset = by_slope + error * x, by_offset + error
            squares, products, ones = squares + curve * x * x, products + curve * x, ones + curve
        determinant = (squares + 1e-6) * ones - products**2
        step = (by_slope * ones - by_offset * products) / determinant
        slope, offset = slope + step, offset + (by_offset - step * products) / ones
        if abs(step) < 1e-3 * abs(slope):
            break
    if slope <= 0:  # the tokens say nothing
        slope, offset = 0.0, log((spam + 1) / (len(labels) - spam + 1))
    right = (
        logistic((slope * x + offset) * (2 * y - 1)) for x, y in zip(sums, labels, strict=True)
    )
    return -sum(log(chance + 1e-4) for chance in right), round(slope, 6), round(offset, 6)
