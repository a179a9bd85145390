"""From a model and a list of customers to those who are worth contacting."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from relearn.data.table_task import TableTask
from relearn.data.task import Task
from relearn.engine.jit import Floats, Mask
from relearn.errors import DataError, SettingError, aligned, count, printable
from relearn.learners.base import Learner
from relearn.metrics.curves import Curves
from relearn.metrics.outcomes import position_of
from relearn.metrics.profits import Terms, share_out
from relearn.models.table_model import TableModel

_FIFTHS = 5


class Prospects(NamedTuple):
    """Each one's chance of responding, with the names that `predict` lists them by."""

    title: str
    names: list[Any]
    chances: Floats
    warnings: list[str]

    @classmethod
    def of(cls, learner: Learner, task: Task | TableTask, label: object = None) -> "Prospects":
        found = learner.predictions(task)
        (title, *columns), *rows = found.table()
        model = learner.model
        if isinstance(model, TableModel) and model.target.classes:
            position = position_of(model.target, label)
        elif columns[1:2] == ["p_true"] and label is None:
            position = 1
        else:
            raise DataError("a campaign needs a model that says who will respond")
        return cls(
            title, [row[0] for row in rows], found.probabilities[:, position], found.warnings
        )


class Line(NamedTuple):
    way: str
    contacts: int
    responses: float
    profit: float


def _lines_text(lines: Sequence[Line], first: str) -> list[str]:
    rows = (
        [printable(way), f"{n:,}", f"{found:,.1f}", f"{profit:,.0f}"]
        for way, n, found, profit in lines
    )
    return aligned([[first, "contacts", "responses", "profit"], *rows])


def _line(way: str, terms: Terms, contacts: int, responses: float) -> Line:
    return Line(way, contacts, float(responses), float(terms.profit(contacts, responses)))


@dataclass
class Campaign:
    """The size comes from the model's chances alone. Labels, if there are any, only judge it."""

    prospects: Prospects
    terms: Terms
    chosen: np.ndarray  # positions, the likeliest first
    lines: list[Line]
    curves: dict[str, Curves]

    def table(self) -> list[list[Any]]:
        title, names, chances, _ = self.prospects
        worth = self.terms.gain * chances - self.terms.unit_cost
        rows = (
            [names[n], round(float(chances[n]), 6), round(float(worth[n]), 6)]
            for n in self.chosen.tolist()
        )
        return [[title, "chance", "expected_profit"], *rows]

    def as_dict(self) -> dict[str, Any]:
        own = {"contacts": len(self.chosen), "expected_profit": self.lines[0].profit}
        return own | {
            "customers": len(self.prospects.names),
            "ways": [line._asdict() for line in self.lines],
        }

    def __str__(self) -> str:
        size, chances = len(self.chosen), self.prospects.chances
        advice = "No campaign is expected to pay."
        if size:
            limit = " The budget allows no more." * (size == self.terms.most_contacts)
            least = chances[self.chosen[-1]]
            advice = (
                f"Contact {size:,} of {len(chances):,}, down to a chance of {least:.3f}.{limit}"
            )
        return "\n".join([advice, "", *_lines_text(self.lines, "")])


def campaign(
    learner: Learner, task: Task | TableTask, terms: Terms, rfm: Sequence[str], label: object
) -> Campaign:
    outcomes = None
    if _has_labels(learner, task):
        outcomes = learner.test(task).outcomes
    prospects = Prospects.of(learner, task, label)
    order = np.argsort(-prospects.chances, kind="stable")
    expected = np.append(0, np.cumsum(prospects.chances[order]))
    size = terms.best_size(np.arange(1, len(expected)), expected[1:])
    lines, everyone = [_line("as the model expects", terms, size, expected[size])], len(order)
    rankings = {"the model": prospects.chances} | ({"RFM": rfm_scores(task, rfm)} if rfm else {})
    is_judged = outcomes is not None and len(outcomes.actual) == everyone
    # With no labels to go by, the other ways are judged by the model's own chances.
    truth = (
        outcomes.actual == position_of(outcomes.target, label)
        if outcomes and is_judged
        else prospects.chances
    )
    sides, weights = np.repeat([True, False], everyone), np.append(truth, 1.0 - truth)
    curves = {
        way: Curves.of(sides, np.tile(scores, 2), weights) for way, scores in rankings.items()
    }
    lines += [_line("as it turned out", terms, size, truth[order[:size]].sum())] * is_judged
    for way, own in curves.items():
        if way != "the model":
            lines.append(_line(f"as many by {way}", terms, size, float(own.responses(size))))
        if is_judged or way != "the model":
            best = terms.best_size(own.taken[1:].round(), own.found[1:])
            lines.append(
                _line(
                    f"by {way}, at the best size{' in hindsight' * is_judged}",
                    terms,
                    best,
                    float(own.responses(best)),
                )
            )
    lines.append(_line("as many at random", terms, size, size * truth.mean()))
    lines += [_line("everyone", terms, everyone, truth.sum())] * (everyone <= terms.most_contacts)
    return Campaign(prospects, terms, order[:size], lines, curves)


def _has_labels(learner: Learner, task: Task | TableTask) -> bool:
    if isinstance(task, Task):
        return bool(task.labelled)
    position = task.table.find(learner.model.target.name)
    return bool(task.labels) or (
        position is not None and bool(np.isfinite(task.table.field(position).cells).any())
    )


def rfm_scores(task: Task | TableTask, names: Sequence[str]) -> Floats:
    """By fifths of recency, then of frequency, then of value.

    Recency is a date, of which the later is better, or a time since, of which the less is.
    """
    if isinstance(task, Task) or len(names) != 3:
        raise SettingError("rfm is three columns of a table: recency, frequency and value")
    scores = np.zeros(len(task.table))
    for n, name in enumerate(names):
        column, cells, *_ = task.table.field(task.table.position(name, "part of rfm"))
        if column.kind == "category":
            raise DataError(f"{column.name}, named as part of rfm, holds neither numbers nor dates")
        cells = np.nan_to_num(-cells if n == 0 and column.kind != "date" else cells, nan=-np.inf)
        scores = scores * _FIFTHS + np.searchsorted(np.sort(cells), cells) * _FIFTHS // len(cells)
    return scores


@dataclass
class Schedule:
    """`chosen` and `chances` are (customers, campaigns)."""

    prospects: Prospects
    names: list[str]
    terms: Sequence[Terms]
    chances: Floats
    chosen: Mask

    @property
    def lines(self) -> list[Line]:
        totals = zip(
            self.names,
            self.terms,
            self.chosen.sum(axis=0).tolist(),
            (self.chances * self.chosen).sum(axis=0),
            strict=True,
        )
        return [_line(*each) for each in totals]

    def table(self) -> list[list[Any]]:
        """A row for each contact. A customer's most profitable has the first turn."""
        worth = self.chances * [t.gain for t in self.terms] - [t.unit_cost for t in self.terms]
        rows: list[list[Any]] = [
            [self.prospects.title, "turn", "campaign", "chance", "expected_profit"]
        ]
        for n in np.flatnonzero(self.chosen.any(axis=1)).tolist():
            own = sorted(np.flatnonzero(self.chosen[n]).tolist(), key=lambda k: -worth[n, k])
            rows += (
                [
                    self.prospects.names[n],
                    turn,
                    self.names[k],
                    *np.round([self.chances[n, k], worth[n, k]], 6).tolist(),
                ]
                for turn, k in enumerate(own, 1)
            )
        return rows

    def as_dict(self) -> dict[str, Any]:
        lines = self.lines
        return {
            "expected_profit": sum(line.profit for line in lines),
            "campaigns": [line._asdict() for line in lines],
        }

    def __str__(self) -> str:
        lines, reached = self.lines, count(int(self.chosen.any(axis=1).sum()), "customer")
        total = Line(
            "in all",
            int(self.chosen.sum()),
            sum(x.responses for x in lines),
            sum(x.profit for x in lines),
        )
        return "\n".join(
            [*_lines_text([*lines, total], "campaign"), "", f"These are expected, from {reached}."]
        )


def schedule(campaigns: dict[str, tuple[Learner, Terms]], X: Any, cap: int) -> Schedule:
    if not campaigns:
        raise SettingError("there are no campaigns to share the customers among")
    prospects = [Prospects.of(learner, learner.as_task(X)) for learner, _ in campaigns.values()]
    if len({len(each.names) for each in prospects}) > 1:
        raise DataError("the models are asked about different customers")
    terms = [own for _, own in campaigns.values()]
    chances = np.column_stack([p.chances for p in prospects])
    return Schedule(prospects[0], [*campaigns], terms, chances, share_out(chances, terms, cap))
