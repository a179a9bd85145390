"""What a model has to say for its prediction on one example."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any, NamedTuple

_DEEPEST_INDENT = 40


@dataclass(eq=False)
class Reason:
    """A goal, condition, rule or column. `note` is an aside, and `amount` a contribution."""

    text: str
    holds: bool = True
    note: str = ""
    amount: float | None = None
    parts: list["Reason"] = field(default_factory=list)


class Line(NamedTuple):
    depth: int
    reason: Reason
    is_repeat: bool  # whether its parts have been given before, and are left out here


def outline(reasons: Sequence[Reason]) -> Iterator[Line]:
    """Depth first. A proof may be as deep as a list is long, and may use one goal many times."""
    pending, seen = [(0, reason) for reason in reversed(reasons)], set()
    while pending:
        depth, reason = pending.pop()
        is_repeat = reason in seen and bool(reason.parts)
        seen.add(reason)
        yield Line(depth, reason, is_repeat)
        pending += [] if is_repeat else [(depth + 1, part) for part in reversed(reason.parts)]


@dataclass
class Explanation:
    example: str
    prediction: str | float
    probability: float | None
    heading: str
    reasons: list[Reason]
    warnings: list[str] = field(default_factory=list)

    @property
    def verdict(self) -> str:
        shown = self.prediction if isinstance(self.prediction, str) else f"{self.prediction:.6g}"
        chance = "" if self.probability is None else f", with probability {self.probability:.3f}"
        return f"{self.example}: {shown}{chance}."

    def as_dict(self) -> dict[str, Any]:
        """The tree of reasons is flat here: each belongs to the last one of lesser `depth`."""
        reasons = [
            {"depth": depth, "text": r.text, "holds": r.holds, "note": r.note, "amount": r.amount}
            for depth, r, _ in outline(self.reasons)
        ]
        own = {name: getattr(self, name) for name in ("example", "prediction", "probability")}
        return own | {"heading": self.heading, "reasons": reasons}

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"

    def __str__(self) -> str:
        lines = [self.verdict, *[self.heading] * bool(self.heading)]
        for depth, reason, is_repeat in outline(self.reasons):
            amount = "" if reason.amount is None else f"{reason.amount:+10.4g}  "
            note = "as above" if is_repeat else reason.note
            indent = "  " * min(depth + (reason.amount is None), _DEEPEST_INDENT)
            lines.append(f"{indent}{amount}{reason.text}" + f"  % {note}" * bool(note))
        return "\n".join(lines)
