"""Charts, as PNG or SVG. Names from the data are drawn as they are written."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any
from warnings import catch_warnings, filterwarnings

import numpy as np

from relearn.engine.jit import Floats
from relearn.errors import SettingError, printable
from relearn.evaluate.contest import Contest
from relearn.evaluate.learning_curves import LearningCurves
from relearn.formats.output import replacing
from relearn.metrics.curves import Curves
from relearn.metrics.profits import Terms

SUFFIXES = ".png", ".svg"
_STYLE = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "relearn",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "font.size": 9,
    "legend.frameon": False,
}
_AXES = {
    "roc": ("ROC", "false positive rate", "true positive rate"),
    "pr": ("Precision and recall", "recall", "precision"),
    "gain": ("Gain", "share of the examples", "share of the positives"),
    "lift": ("Lift", "share of the examples", "times the usual rate"),
    "profit": ("Profit", "contacts", "profit"),
}
_CHANCE: dict[str, Any] = {"color": "#999999", "linestyle": "--", "linewidth": 0.8}
_LEAST_SHARE = 0.005
_POINTS, _LONGEST, _BINS, _DOTS = 600, 40, 10, 2000


class Chart:
    """Panels in rows of three, or in two rows of two."""

    def __init__(self, panels: int = 1, wide: bool = False) -> None:
        from matplotlib.figure import Figure

        columns = 2 if panels == 4 else min(panels, 3)
        rows, (width, height) = -(-panels // columns), (6.4, 4.0) if wide else (3.6, 3.1)
        with _styled():
            self.figure = Figure((width * columns, height * rows), layout="constrained")
            self.axes = [self.figure.add_subplot(rows, columns, n + 1) for n in range(panels)]

    def drawn(self, form: str) -> bytes:
        with _styled(), io.BytesIO() as file:
            blank = dict.fromkeys(
                ["Date", "Creator", "Format", "Type"] if form == "svg" else ["Software"]
            )
            self.figure.savefig(file, format=form, dpi=150, metadata=blank)
            return file.getvalue()

    def _repr_svg_(self) -> str:
        text = self.drawn("svg").decode()
        return text[text.index("<svg") :]

    def save(self, path: str | PathLike[str]) -> None:
        drawn = self.drawn(form_of(path))
        with replacing(path) as file:
            file.buffer.write(drawn)


def form_of(path: str | PathLike[str]) -> str:
    if (suffix := Path(path).suffix.lower()) not in SUFFIXES:
        raise SettingError(f"cannot draw {path}", hint="A picture's name ends in .png or .svg.")
    return suffix[1:]


@contextmanager
def _styled() -> Iterator[None]:
    from matplotlib import rc_context

    with rc_context(_STYLE), catch_warnings():  # type: ignore[arg-type]
        filterwarnings("ignore", "Glyph .* missing")
        yield


def _label(text: str) -> str:
    return printable(text if len(text) <= _LONGEST else f"{text[: _LONGEST - 1]}…")


def thinned(x: Floats, y: Floats, most: int = _POINTS) -> tuple[Floats, Floats]:
    kept = np.unique(np.linspace(0, len(x) - 1, most).round().astype(np.intp))
    return x[kept], y[kept]


def of_curves(
    curves: Mapping[str, Curves], kinds: Sequence[str], terms: Terms | None = None
) -> Chart:
    """Several rankings of the same examples, beside a random one."""
    chart, first = Chart(len(kinds)), next(iter(curves.values()))
    with _styled():
        for axes, kind in zip(chart.axes, kinds, strict=True):
            lines, labels = [], []
            for name, own in curves.items():
                style = "steps-pre" if kind == "pr" else "default"
                x, y = thinned(*own.points(kind, terms))
                if kind in ("pr", "lift"):  # which begin with next to no examples
                    kept = (x >= _LEAST_SHARE) | (x == 1)
                    x, y = np.append(0, x[kept]), np.append(y[kept][0], y[kept])
                lines += axes.plot(x, y, drawstyle=style, linewidth=1.4)
                area = {"roc": own.auc, "pr": own.pr_auc}.get(kind)
                labels.append(_label(name) + ("" if area is None else f" ({area:.3f})"))
            total, rate = first.taken[-1], first.found[-1] / first.taken[-1]
            if kind == "profit" and terms:
                axes.plot(
                    [0, total],
                    [-terms.fixed_cost, float(terms.profit(total, rate * total))],
                    **_CHANCE,
                )
                if terms.most_contacts < total:
                    axes.axvspan(terms.most_contacts, total, color="#f2f2f2", zorder=0)
            else:
                axes.plot([0, 1], {"pr": [rate, rate], "lift": [1, 1]}.get(kind, [0, 1]), **_CHANCE)
                axes.set_ylim(0, None if kind == "lift" else 1.02)
            axes.set(**dict(zip(("title", "xlabel", "ylabel"), _AXES[kind], strict=True)))
            if kind in ("roc", "pr") or len(curves) > 1:
                axes.legend(
                    lines,
                    labels,
                    fontsize=8,
                    loc="lower right" if kind in ("roc", "gain") else "best",
                )
    return chart


def of_calibration(chances: Floats, is_true: np.ndarray, weights: Floats) -> Chart:
    chances, is_true, weights = (each[weights > 0] for each in (chances, is_true, weights))
    chart, parts = Chart(), np.unique(np.quantile(chances, np.arange(1, _BINS) / _BINS))
    bins = np.unique(np.searchsorted(parts, chances), return_inverse=True)[1]
    with _styled():
        [axes] = chart.axes
        axes.plot(
            *(
                np.bincount(bins, x * weights) / np.bincount(bins, weights)
                for x in (chances, is_true)
            ),
            marker="o",
            markersize=3,
        )
        axes.plot([0, 1], [0, 1], **_CHANCE)
        axes.set(title="Calibration", xlabel="probability given", ylabel="share that was so")
    return chart


def of_numbers(actual: Floats, predicted: Floats) -> Chart:
    chart, some = Chart(3), slice(None, None, 1 + len(actual) // _DOTS)
    with _styled():
        both, errors, spread = chart.axes
        both.scatter(predicted[some], actual[some], 6, alpha=0.4, linewidths=0)
        both.axline((predicted.mean(),) * 2, slope=1, **_CHANCE)
        both.set(title="Actual and predicted", xlabel="predicted", ylabel="actual")
        errors.scatter(predicted[some], (actual - predicted)[some], 6, alpha=0.4, linewidths=0)
        errors.axhline(0, **_CHANCE)
        errors.set(title="Errors", xlabel="predicted", ylabel="actual less predicted")
        spread.hist(actual - predicted, 30)
        spread.set(title="Spread of the errors", xlabel="actual less predicted", ylabel="examples")
    return chart


def of_learning(curves: LearningCurves) -> Chart:
    chart, bars = Chart(wide=True), list[Any]()
    with _styled():
        [axes] = chart.axes
        for results in curves.results.values():
            sizes, values, errors = np.array(
                [(r.trained_on, r.value, r.error or 0) for r in results]
            ).T
            bars.append(axes.errorbar(sizes, values, errors, marker="o", markersize=3, capsize=2))
        _logarithmic(axes)
        axes.set(xlabel="training examples", ylabel=f"held-out {results[0].measure}")
        axes.legend(bars, [*map(_label, curves.results)])
    return chart


def of_contest(contest: Contest) -> Chart:
    chart = Chart(wide=True)
    with _styled():
        [axes] = chart.axes
        axes.plot(
            *zip(*((max(1, r.literals), r.value) for r in contest.front), strict=True),
            drawstyle="steps-post",
            **_CHANCE,
        )
        dots = [
            axes.errorbar(
                max(1, r.literals),
                r.value,
                r.error,
                marker="os^Dv"[n % 5],
                linestyle="",
                elinewidth=0.7,
            )
            for n, r in enumerate(contest.results)
        ]
        chart.figure.legend(
            [dot[0] for dot in dots],
            [r.learner for r in contest.results],
            loc="outside right upper",
        )
        _logarithmic(axes)
        axes.set(xlabel="size of the model, in literals", ylabel=f"held-out {contest.best.measure}")
    return chart


def _logarithmic(axes: Any) -> None:
    """Its usual labels are formulas, which are not parsed here."""
    from matplotlib.ticker import LogLocator, NullFormatter

    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(LogLocator(subs=(1,) if high > 1000 * low else (1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter(NullFormatter())
