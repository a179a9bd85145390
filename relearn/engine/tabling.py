"""Answer tables, filled by running a group of mutually recursive calls until nothing is new."""

from collections.abc import Iterator

from relearn.logic.terms import Struct, Term, arguments, is_ground, rename, variant_key


class Table:
    """The answers to one call.

    `number` and `low` are Tarjan's: a table whose `low` is its own number leads a group of calls
    that depend on each other. `number` is None unless the current pass has run this call.
    """

    def __init__(self, ground: bool) -> None:
        self.ground = ground
        self.answers: list[Term] = []
        self.keys: set[Term] = set()
        self.complete = False
        self.number: int | None = None
        self.low = 0
        self.reentered = False
        self.answers_before = 0
        self.waiting_before = 0
        self.height = 0  # of the choice stack, just above this call's own choice

    def solutions(self) -> Iterator[tuple[Term, ...]]:
        """Includes answers that are added while the caller is still reading."""
        for answer in self.answers:
            yield arguments(answer if is_ground(answer) else rename(answer))


class Evaluation:
    """The tabled calls that one proof has under way."""

    def __init__(self) -> None:
        self.running: list[Table] = []
        self.waiting: list[Table] = []  # run in this pass, but their leader has not finished
        self.answers = 0
        self.calls = 0

    def must_run(self, table: Table) -> bool:
        """Whether the caller must run the clauses, between `begin` and `finish`, or just read."""
        if table.complete:
            return False
        if table.number is None:
            return True
        table.reentered = True
        self.running[-1].low = min(self.running[-1].low, table.number)
        return False

    def begin(self, table: Table, height: int) -> None:
        self.calls += 1
        table.number = table.low = self.calls
        table.reentered, table.height = False, height
        table.answers_before, table.waiting_before = self.answers, len(self.waiting)
        self.running.append(table)

    def add(self, table: Table, args: tuple[Term, ...]) -> bool:
        """Returns whether the answer is ground."""
        answer = rename(Struct("", args))
        key = answer if is_ground(answer) else variant_key(answer)
        if key not in table.keys:
            table.keys.add(key)
            table.answers.append(answer)
            self.answers += 1
        table.complete = table.ground
        return key is answer

    def finish(self, table: Table) -> bool:
        """End a pass over the clauses of `table`. False means that it needs another."""
        self.running.pop()
        if table.low != table.number:
            self.running[-1].low = min(self.running[-1].low, table.low)
            self.waiting.append(table)
            return True
        group = [table, *self.waiting[table.waiting_before :]]
        del self.waiting[table.waiting_before :]
        cyclic = any(member.reentered for member in group)
        settled = not cyclic or self.answers == table.answers_before
        for member in group:
            member.number = None
            member.complete |= settled
        return table.complete

    def abandon(self, height: int = 0) -> None:
        """Forget the calls above `height`, which an exception cut short. Their answers hold."""
        while self.running and self.running[-1].height > height:
            table = self.running.pop()
            for member in (table, *self.waiting[table.waiting_before :]):
                member.number = None
            del self.waiting[table.waiting_before :]
