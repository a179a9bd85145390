"""What can become of a case."""

from typing import NamedTuple

KINDS = PASSED, NOT_OFFERED, AS_SWI, NOT_REFUSED, WRONG = (
    "Passed",
    "Not offered",
    "As SWI-Prolog",
    "Legal in Prolog",
    "Wrong",
)


class Verdict(NamedTuple):
    kind: str
    case: str
