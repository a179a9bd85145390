"""How large what is read, and what a proof builds, may be. docs/prolog.md lists these."""

from relearn.errors import Place, ReadError

MAX_INCLUDE_DEPTH = 32
MAX_BRACKETS = 10_000  # open at once
MAX_TOKENS = 500_000  # in one sentence
MAX_DIGITS = 100_000
MAX_ARITY = 10_000
MAX_GOAL_NESTING = 100
MAX_CALLED_GOALS = 50_000  # in one term that is called
MAX_INTEGER_BITS = 1 << 20
MAX_TERM_SIZE = 4_000_000
MAX_STEPS = 1_000_000_000  # that a proof may be allowed


def check_arity(arity: int, place: Place | None) -> None:
    if arity > MAX_ARITY:
        hint = "Gather them in a list, or spread them over several predicates."
        raise ReadError(f"a predicate may have at most {MAX_ARITY:,} arguments", place, hint)
