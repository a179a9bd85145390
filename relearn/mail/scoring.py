"""Naive Bayes over the few tokens of a message that say most."""

from collections.abc import Iterable, Mapping
from math import exp, log
from typing import Any, NamedTuple

from relearn.errors import ReadError, SettingError, did_you_mean

Counts = tuple[float, float]  # of spam and of wanted mail
UNSEEN: Counts = 0, 0
PRESETS = "robinson", "graham"
_STRENGTH = 0.3  # messages' worth of belief that a token is neutral
_RARE, _RARE_FOR_EACH, _MOST_ASKED, _ASKED_SHARE = 10, 5, 25, 0.005


class Recipe(NamedTuple):
    """The log-odds of spam are `slope` times the sum of the tokens' own, and then `offset`."""

    preset: str = "robinson"
    ham_weight: float = 2.0
    slope: float = 0.5
    offset: float = 0.0
    threshold: float = 0.75  # losing wanted mail is three times as bad as seeing spam
    telling: int = 30
    usual_rare: float | None = None  # in wanted mail, at most so many for each common token

    @classmethod
    def checked(cls, stored: Mapping[str, Any]) -> "Recipe":
        numbers = [
            x
            for name, x in stored.items()
            if name != "preset" and (name, x) != ("usual_rare", None)
        ]
        if not (
            stored.keys() <= {*cls._fields}
            and all(type(x) in (int, float) and abs(x) < 1e9 for x in numbers)
        ):
            raise ReadError('"recipe" is missing or damaged')
        Wishes().updated({name: stored[name] for name in Wishes._fields if name in stored})
        return cls(**stored)


class Wishes(NamedTuple):
    """What the user says. None leaves it to the preset, or to the messages."""

    preset: str = "robinson"
    ham_weight: float | None = None
    telling: int | None = None
    threshold: float | None = None

    def updated(self, given: Mapping[str, Any]) -> "Wishes":
        for name, value in given.items():
            if name not in self._fields:
                raise SettingError(
                    f"the filter has no setting called {name}",
                    hint=did_you_mean(name, self._fields),
                )
            if name == "preset":
                fits, hint = value in PRESETS, f"It is {' or '.join(PRESETS)}."
            else:
                kind, least, most = _RANGES[name]
                is_number = isinstance(value, kind | int) and not isinstance(value, bool)
                fits = value is None or (is_number and least <= value <= most)
                hint = f"It is from {least} to {most}."
            if not fits:
                raise SettingError(f"{name} cannot be {value}", hint=hint)
        return self._replace(**given)

    def recipe(self) -> Recipe:
        """Before it is fitted."""
        own = {name: value for name, value in self._asdict().items() if value is not None}
        return (_GRAHAM if self.preset == "graham" else Recipe())._replace(**own)


_GRAHAM = Recipe("graham", ham_weight=2.0, slope=1.0, threshold=0.9, telling=15)
_RANGES: dict[str, tuple[Any, float, float]] = {
    "ham_weight": (float, 0.01, 100),
    "telling": (int, 1, 1000),
    "threshold": (float, 0, 1),
}


class Clue(NamedTuple):
    token: str
    spam: float
    ham: float
    log_odds: float

    @property
    def probability(self) -> float:
        return logistic(self.log_odds)


class Verdict(NamedTuple):
    is_spam: bool
    probability: float
    clues: list[Clue]
    is_corrected: bool = False

    @property
    def label(self) -> str:
        return "spam" if self.is_spam else "ham"


def logistic(log_odds: float) -> float:
    return 1 / (1 + exp(min(-log_odds, 700)))


def rare_words(counts: Mapping[str, Counts]) -> tuple[int, int]:
    """How many of a message's words are rare, and how many not. Its other tokens have a colon."""
    seen = [spam + ham for token, (spam, ham) in counts.items() if ":" not in token]
    rare = sum(times <= _RARE for times in seen)
    return rare, len(seen) - rare


class Scorer(dict[Counts, float]):
    """Gives the log-odds of a token that has these counts, and remembers them."""

    def __init__(self, recipe: Recipe, totals: Counts) -> None:
        self.recipe, self.totals = recipe, totals

    def __missing__(self, counts: Counts) -> float:
        (spam, ham), weight = counts, self.recipe.ham_weight
        bad, good = spam / (self.totals[0] or 1), weight * ham / (self.totals[1] or 1)
        if self.recipe.preset == "graham":
            known = spam + weight * ham >= 5
            share = min(0.99, max(0.01, bad / (bad + min(1, good) or 1))) if known else 0.4
        else:
            # A token that was never seen in little wanted mail is not thereby rare in it.
            seen = min(spam + ham, self.totals[1] * (bad + good / weight))
            share = (_STRENGTH / 2 + seen * bad / (bad + good or 1)) / (_STRENGTH + seen)
        self[counts] = found = round(log(share / (1 - share)), 9)
        return found

    def trusted(self, counts: Mapping[str, Counts]) -> Mapping[str, Counts]:
        """Among unusually many rare words, some will have been seen before by chance or by design.

        So the more there are, the more often a word must have been seen in order to count.
        """
        if self.recipe.usual_rare is None:
            return counts
        rare, common = rare_words(counts)
        asked = min((rare - self.recipe.usual_rare * common) // _RARE_FOR_EACH, _MOST_ASKED)
        if asked <= 1:
            return counts
        least_spam, least_ham = (max(1, min(asked, each * _ASKED_SHARE)) for each in self.totals)
        return {
            token: own
            for token, own in counts.items()
            if own[0] >= least_spam or own[1] >= least_ham or ":" in token
        }

    def most_telling(self, counts: Iterable[Counts]) -> list[float]:
        """Their log-odds. A tie goes to wanted mail."""
        ranked, most = sorted(map(self.__getitem__, counts)), self.recipe.telling
        del ranked[most:-most]
        ranked.sort(key=abs, reverse=True)
        return [*filter(None, ranked[:most])]

    def verdict(self, tokens: Iterable[str], known: Mapping[str, Counts]) -> Verdict:
        counts = self.trusted({token: known.get(token, UNSEEN) for token in sorted(tokens)})
        having: dict[float, list[str]] = {}
        for token, own in counts.items():
            having.setdefault(self[own], []).append(token)
        telling = ((having[each].pop(0), each) for each in self.most_telling(counts.values()))
        clues = [Clue(token, *counts[token], log_odds) for token, log_odds in telling]
        return Verdict(*self._decided([clue.log_odds for clue in clues]), clues)

    def judge(self, tokens: Iterable[str], known: Mapping[str, Counts]) -> tuple[bool, float]:
        """As a verdict begins, without the work of naming its clues."""
        counts = self.trusted({token: known.get(token, UNSEEN) for token in tokens})
        return self._decided(self.most_telling(counts.values()))

    def _decided(self, telling: list[float]) -> tuple[bool, float]:
        probability = logistic(self.recipe.slope * sum(telling) + self.recipe.offset)
        return bool(telling) and probability > self.recipe.threshold, probability
