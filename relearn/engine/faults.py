"""Errors raised inside a proof."""

from relearn.errors import RelearnError
from relearn.logic.limits import MAX_TERM_SIZE
from relearn.logic.terms import Predicate, Term, Var, compound, match, rename
from relearn.logic.writer import write


class ProofError(RelearnError):
    """A Prolog exception. `ball` is the term that `catch/3` sees."""

    def __init__(self, ball: Term, hint: str | None = None) -> None:
        self.ball = rename(ball)
        super().__init__(_describe(self.ball), hint=hint)

    @property
    def is_about_a_predicate(self) -> bool:
        """Whether something undefined or forbidden was called, whatever the arguments."""
        formal = (match(self.ball, "error", 2) or (self.ball,))[0]
        return bool(match(formal, "existence_error", 2) or match(formal, "permission_error", 3))


class OutOfSteps(RelearnError):
    """A proof used its whole step budget. No `catch/3` can intercept this."""

    def __init__(self, steps: int) -> None:
        super().__init__(f"the proof did not end within {steps:,} steps")


def fault(kind: str, *details: Term, hint: str | None = None) -> ProofError:
    return ProofError(compound("error", compound(kind, *details), Var()), hint)


def wrong_type(expected: str, culprit: Term) -> ProofError:
    if type(culprit) is Var:
        return fault("instantiation_error")
    return fault("type_error", expected, culprit)


def too_large() -> ProofError:
    hint = f"A term may have {MAX_TERM_SIZE:,} parts, and cannot hold itself."
    return fault("resource_error", "term_size", hint=hint)


def indicator(predicate: Predicate) -> Term:
    return compound("/", *predicate)


def _describe(ball: Term) -> str:
    formal = (match(ball, "error", 2) or (ball,))[0]
    if formal == "instantiation_error":
        return "an argument is unbound where a value is needed"
    if unknown := match(formal, "existence_error", 2):
        return f"{write(unknown[1])} is not defined"
    if refused := match(formal, "permission_error", 3):
        unbound = " before its arguments are bound" * (refused[0] == "delay")
        return f"{write(refused[2])} cannot be used{unbound}"
    if match(formal, "resource_error", 1):
        return f"the proof passed a limit: {write(formal)}"
    if mistyped := match(formal, "type_error", 2):
        expected = "number" if mistyped[0] == "evaluable" else write(mistyped[0])
        return f"type error: expected {expected}, found {write(mistyped[1])[:80]}"
    return f"uncaught exception: {write(formal)[:200]}"
