"""The operator table, which starts as SWI-Prolog's."""

from typing import NamedTuple

STANDARD = (
    (1200, "xfx", ":- --> =>"),
    (1200, "fx", ":- ?-"),
    (1150, "fx", "dynamic discontiguous initialization meta_predicate module_transparent"),
    (1150, "fx", "multifile public table thread_initialization thread_local volatile"),
    (1105, "xfy", "|"),
    (1100, "xfy", ";"),
    (1050, "xfy", "-> *->"),
    (1000, "xfy", ","),
    (900, "fy", "\\+"),
    (800, "xfx", ":="),
    (700, "xfx", "< = =.. =@= \\=@= =:= =< == =\\= > >= @< @=< @> @>= \\= \\== as is >:< :<"),
    (600, "xfy", ":"),
    (500, "yfx", "+ - /\\ \\/"),
    (400, "yfx", "* / // mod rdiv << >> rem div xor"),
    (200, "xfx", "**"),
    (200, "xfy", "^"),
    (200, "fy", "- + \\"),
    (1, "fx", "$"),
)
ALEPH = ((200, "fy", "#"),)  # as tight as the + and - of its fellow roles
CLPFD = ((700, "xfx", "#= #\\= #< #> #=< #>= in ins"), (450, "xfx", ".."))
SPECIFIERS = ("xfx", "xfy", "yfx", "fy", "fx", "xf", "yf")


class Operator(NamedTuple):
    """`left` and `right` are the highest priorities that its operands may have."""

    priority: int
    left: int
    right: int


class Operators:
    def __init__(self, *extra: tuple[int, str, str]) -> None:
        self.prefix: dict[str, Operator] = {}
        self.infix: dict[str, Operator] = {}
        self.postfix: dict[str, Operator] = {}
        self.declare_all(*STANDARD, *extra)

    def declare_all(self, *groups: tuple[int, str, str]) -> None:
        for priority, specifier, names in groups:
            for name in names.split():
                self.declare(priority, specifier, name)

    def declare(self, priority: int, specifier: str, name: str) -> None:
        """As `op/3`: priority 0 removes the operator."""
        before, _, after = specifier.partition("f")
        table = self.infix if before and after else self.prefix if after else self.postfix
        table.pop(name, None)
        if priority:
            table[name] = Operator(priority, priority - (before != "y"), priority - (after != "y"))

    def __contains__(self, name: str) -> bool:
        return name in self.prefix or name in self.infix or name in self.postfix
