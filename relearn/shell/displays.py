"""What the shell prints of rules and examples."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from relearn.editing.theory import Refinement, RuleFigures, Theory
from relearn.errors import aligned, count, printable
from relearn.metrics.outcomes import Outcomes

_CLASSES_SHOWN, EXAMPLES_SHOWN, _KINDS_OF_ERROR = 8, 10, 12
_OF_ATOMS = "Negative but covered", "Positive but not covered"


def _beside(rows: Sequence[Sequence[str]], texts: Sequence[str]) -> str:
    """Figures in columns, and after them text of any length."""
    lines = aligned(rows)
    width = max(map(len, lines))
    return "\n".join(f"{line:<{width}}  {text}" for line, text in zip(lines, texts, strict=True))


def rule_table(figures: Sequence[RuleFigures], kept: Collection[str] = ()) -> str:
    if not figures:
        return "There are no rules."
    rows = [["", "covers", "right", "only", "precision", "recall"]]
    for number, _, *numbers in figures:
        cells = ("" if x is None else f"{x:,}" if type(x) is int else f"{x:.3f}" for x in numbers)
        rows.append([str(number), *cells])
    return _beside(
        rows, ["rule", *(each.rule + "  (kept)" * (each.rule in kept) for each in figures)]
    )


def refinement_table(refinements: Sequence[Refinement]) -> str:
    if not refinements:
        return "No condition makes it more precise on the examples that depend on it."
    rows = [[f"{each.gain:,.1f}", f"{each.right:,}", f"{each.wrong:,}"] for each in refinements]
    table = _beside(
        [["gain", "right", "wrong"], *rows], ["add", *(r.condition for r in refinements)]
    )
    return f"{table}\nThe first would make it: {refinements[0].rule}"


def change(before: Theory, after: Theory) -> str:
    """The confusion matrix, and how each cell has moved."""
    new, names = after.confusion(), [*map(printable, after.classes)]
    old = before.confusion() if before.classes == after.classes else new

    def moved(now: int, was: int) -> str:
        return f"{now:,}" + f" ({now - was:+,})" * (now != was)

    rows = [["actual \\ predicted", *names]]
    rows += [
        [name, *map(moved, now.tolist(), was.tolist())]
        for name, now, was in zip(names, new, old, strict=True)
    ]
    total = f"Right on {moved(int(new.trace()), int(old.trace()))} of {int(new.sum()):,}."
    return "\n".join([*aligned(rows) * (len(names) <= _CLASSES_SHOWN), total])


def listing(title: str, names: Sequence[str], total: int) -> str:
    more = f" and {total - len(names):,} more" * (total > len(names))
    return f"{title} ({total:,}): {', '.join(names)}{more}" if total else f"{title}: none"


def examples(theory: Theory, title: str, chosen: np.ndarray, most: int) -> str:
    found = np.flatnonzero(chosen)
    return listing(title, theory.names(found[:most]), len(found))


def covers(theory: Theory, number: int, most: int) -> str:
    decides, lines = theory.decides(number), [theory.text(theory.rules[number])]
    parts = {"Covered": decides}
    if theory.classes:
        parts = {
            "Right": decides & theory.wanted(number),
            "Wrong": decides & ~theory.wanted(number),
        }
    parts["Covered by no other rule"] = theory.only(number)
    if taken := int((theory.applies[number] & ~decides).sum()):
        lines.append(f"Earlier rules decide {count(taken, 'more example')} that it applies to.")
    return "\n".join([*lines, *(examples(theory, *part, most) for part in parts.items())])


def errors(outcomes: Outcomes, names: Callable[[np.ndarray], list[str]], most: int) -> str:
    """The greatest errors in a number; or the examples of each confusion, the commonest first."""
    target, actual, predicted, _, of_atoms, _ = outcomes
    if target.classes is None:
        worst = np.argsort(-abs(actual - predicted), kind="stable")[:most]
        rows = zip(names(worst), actual[worst].tolist(), predicted[worst].tolist(), strict=True)
        return "\n".join(
            f"{name}: {truth:.6g}, predicted {guess:.6g}" for name, truth, guess in rows
        )
    wrong = np.array([actual, predicted], int)[:, actual != predicted]
    pairs, sizes = np.unique(wrong, axis=1, return_counts=True)
    commonest, lines = np.argsort(-sizes, kind="stable")[: max(most, _KINDS_OF_ERROR)], []
    for truth, guess in pairs.T[commonest].tolist():
        title = f"{target.texts[truth]}, predicted {target.texts[guess]}"
        chosen = np.flatnonzero((actual == truth) & (predicted == guess))
        lines.append(
            listing(_OF_ATOMS[truth] if of_atoms else title, names(chosen[:most]), len(chosen))
        )
    return "\n".join(lines) or "There are none."
