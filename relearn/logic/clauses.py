"""Clauses, and the translation of grammar rules into them."""

from dataclasses import dataclass, field
from functools import cached_property, reduce

from relearn.errors import Place, ReadError
from relearn.logic.limits import MAX_GOAL_NESTING, check_arity
from relearn.logic.terms import (
    NIL,
    Predicate,
    String,
    Struct,
    Term,
    Var,
    arguments,
    compound,
    conjunction,
    is_callable,
    make_list,
    match,
    operands,
    predicate_of,
    split_list,
    variant_key,
    walk_steps,
)
from relearn.logic.writer import write, write_clause

CONTROL = {(",", 2), (";", 2), ("|", 2), ("->", 2), ("*->", 2), ("\\+", 1), ("!", 0), (":-", 2)}
NEGATIONS = {("\\+", 1), ("not", 1)}
_HOLD_GOALS = {*CONTROL, *NEGATIONS, ("-->", 2)}
CAPITAL_HINT = "A word that begins with a capital is a variable. If it is a name, quote it."


@dataclass(frozen=True)
class Clause:
    head: Term
    body: tuple[Term, ...] = ()
    place: Place | None = field(default=None, compare=False)

    @property
    def predicate(self) -> Predicate:
        return predicate_of(self.head)

    @cached_property
    def key(self) -> Term:
        """Equal for clauses that differ only in the names of their variables."""
        return variant_key(self.head, *self.body)

    def __str__(self) -> str:
        return write_clause(self.head, self.body)


def to_clause(term: Term, place: Place | None = None) -> Clause:
    """The clause that a fact, a rule or a grammar rule stands for."""
    check_nesting(term, place)
    if rule := match(term, "-->", 2):
        head, body = _from_grammar_rule(rule[0], rule[1], place)
    else:
        head, body = match(term, ":-", 2) or (term, "true")
    head = unqualified(head)
    if not is_callable(head):
        raise ReadError(f"{write(head)} cannot be the head of a clause", place)
    if predicate_of(head) in CONTROL:
        hint = "End each fact with a full stop, not a comma." if match(head, ",", 2) else None
        raise ReadError(f"{predicate_of(head)} cannot be redefined", place, hint)
    goals = tuple(goal for goal in operands(body) if goal != "true")
    for goal in (head, *goals):
        refuse_hyphenated_name(goal, place)
        check_arity(len(arguments(goal)), place)
        if not is_callable(goal) and type(goal) is not Var:
            raise ReadError(f"{write(goal)} cannot be a goal", place)
    return Clause(head, goals, place)


def check_nesting(term: Term, place: Place | None) -> None:
    """Control constructs are compiled by recursion, apart from the links of a chain."""
    pending = [(term, 0)]
    for goal, depth in pending:
        if depth > MAX_GOAL_NESTING:
            hint = "Move the inner goals to a predicate of their own."
            raise ReadError(f"goals may nest at most {MAX_GOAL_NESTING} deep", place, hint)
        if type(goal) is Struct and (goal.name, len(goal.args)) in _HOLD_GOALS:
            parts = operands(goal) if goal.name == "," else disjuncts(goal)
            pending += [(part, depth + 1) for part in (parts if parts[1:] else goal.args)]


def disjuncts(goal: Term) -> list[Term]:
    """`[a, b, c]` for `(a ; b ; c)`. Brackets on the left matter, because of `->`."""
    found = []
    for _ in walk_steps(goal):
        if not (sides := match(goal, ";", 2) or match(goal, "|", 2)):
            break
        found.append(sides[0])
        goal = sides[1]
    return [*found, goal]


def unqualified(goal: Term) -> Term:
    """There is one module, so `lists:append(...)` is `append(...)`."""
    while (qualified := match(goal, ":", 2)) and isinstance(qualified[0], str):
        goal = qualified[1]
    return goal


def refuse_hyphenated_name(goal: Term, place: Place | None) -> None:
    """`has-car(t, c)` is valid syntax for a subtraction, but nobody means that."""
    *words, last = operands(goal, "-")
    if words and type(last) is Struct and all(isinstance(word, str) for word in words):
        name = "-".join([*map(str, words), last.name])
        hint = (
            f"Write it in lower case as {name.replace('-', '_')}(...), or in quotes: '{name}'(...)."
        )
        raise ReadError("a predicate name cannot hold a hyphen", place, hint)


def _from_grammar_rule(head: Term, body: Term, place: Place | None) -> tuple[Term, Term]:
    before, after = Var(), Var()
    head, *pushed_back = operands(head)
    if not is_callable(head):
        raise ReadError(f"{write(head)} cannot be the head of a grammar rule", place)
    if not pushed_back:
        return _extended(head, before, after), grammar_body(body, before, after, place)
    rest = Var()
    consume = grammar_body(body, before, rest, place)
    push_back = grammar_body(conjunction(pushed_back), after, rest, place)
    return _extended(head, before, after), conjunction([consume, push_back])


def grammar_body(body: Term, before: Term, after: Term, place: Place | None = None) -> Term:
    """The goal that holds when `body` consumes the list `before` and leaves `after`."""
    parts = operands(body)
    if len(parts) > 1:
        lists = [before, *(Var() for _ in parts[1:]), after]
        return conjunction(
            grammar_body(part, lists[n], lists[n + 1], place) for n, part in enumerate(parts)
        )
    body = parts[0]
    consumes_nothing = compound("=", before, after)
    if type(body) is Var:
        return compound("phrase", body, before, after)
    if len(sides := disjuncts(body)) > 1:
        goals = [grammar_body(side, before, after, place) for side in sides]
        return reduce(lambda rest, goal: compound(";", goal, rest), reversed(goals))
    if branch := match(body, "->", 2):
        middle = Var()
        condition = grammar_body(branch[0], before, middle, place)
        return compound("->", condition, grammar_body(branch[1], middle, after, place))
    if negated := match(body, "\\+", 1):
        goal = compound("\\+", grammar_body(negated[0], before, Var(), place))
        return compound(",", goal, consumes_nothing)
    if plain := ("!",) if body == "!" else match(body, "{}", 1):
        return compound(",", plain[0], consumes_nothing)
    words, tail = split_list(make_list(map(ord, body.text)) if type(body) is String else body)
    if tail == NIL:
        return compound("=", before, make_list(words, after))
    if words or not is_callable(body):
        raise ReadError(f"{write(body)} cannot be part of a grammar rule", place)
    return _extended(body, before, after)


def _extended(goal: Term, *extra: Term) -> Term:
    return compound(predicate_of(goal).name, *arguments(goal), *extra)
