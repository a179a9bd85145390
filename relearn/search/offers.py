"""Which of a layout's tests a clause may add, and what each would cost it."""

from typing import NamedTuple

import numpy as np

from relearn.data.modes import OUTPUT
from relearn.engine import join_kernels as kinds
from relearn.engine.jit import Floats, Ids
from relearn.search.layout import Layout, Test
from relearn.search.literals import Literal
from relearn.search.scoring import Menu, encode

_ROOMY = 12  # no one refinement adds more literals or variables than this


class _Effects(NamedTuple):
    """What adding a test or a link does to a clause."""

    bits: float = 0
    paid: float = 0
    recursive: float = 0
    literals: float = 0
    variables: float = 0
    forbidden: float = 0


BITS, PAID, RECURSIVE, LITERALS, VARIABLES, FORBIDDEN, _EFFECTS = range(7)  # the same as columns


class Offer(NamedTuple):
    menu: Menu
    traits: Floats  # rows: bits, debts paid, is recursive, adds variables, test number


class _Prices(NamedTuple):
    """For a run of a layout's tests."""

    encoded: Ids
    needs: Floats  # (tests, links), 1 where the test needs the link
    own: Floats  # (tests, effects)
    opens: Floats
    links: Floats  # (links, effects)


class Offers:
    """Offers depend on the links that a clause has taken up, so they are shared by many."""

    def __init__(self, root: Layout) -> None:
        bias = root.bias
        self.limits = bias.limits
        self.has_size_limit = (bias.limits.max_body, bias.limits.max_vars) != (None, None)
        self.mentions = sum(1 << 2 * n for n in range(len(root.head)))
        self.gates = self.mentions << 1
        numbers = bias.constraints.body_variables
        in_body = [term for n, term in enumerate(root.head_terms) if n in numbers]
        self.required = sum(
            1 << 2 * n
            for n, argument in enumerate(root.head)
            if bias.datalog or argument.role == OUTPUT or argument.variable in in_body
        )
        arity = max((len(literal.arguments) for literal in root.vocabulary.literals), default=0)
        self._width = kinds.COLUMNS + max(2, arity)
        self._prices: dict[Layout, _Prices] = {}
        self._offers: dict[object, Offer] = {}

    def taken_up(self, needs: int) -> int:
        """Once the body has mentioned an output of the head, it may use it as an input."""
        return needs | (needs & self.mentions) << 1

    def offer(
        self, layout: Layout, only_fresh: bool, links: int, size: tuple[int, int], recursion: bool
    ) -> Offer:
        """`size` is how many literals and variables the clause has."""
        room = tuple(
            _ROOMY if limit is None else min(_ROOMY, limit - used)
            for limit, used in zip((self.limits.max_body, self.limits.max_vars), size, strict=True)
        )
        key = layout, only_fresh, links, room, recursion, layout.broken
        if key not in self._offers:
            prices = self._fresh_prices(layout) if only_fresh else self._all_prices(layout)
            count = len(prices.links)
            new_links = prices.links * (1 - _bit_rows([links], count).T)
            new_links[:, FORBIDDEN] += _bit_rows([layout.broken], count)[0]
            effects = (prices.own + prices.needs @ new_links).T
            allowed = (effects[LITERALS] <= room[0]) & (effects[VARIABLES] <= room[1])
            allowed &= effects[FORBIDDEN] + (0 if recursion else effects[RECURSIVE]) == 0
            numbers = np.arange(len(layout.tests) - len(allowed), len(layout.tests))
            traits = np.array([*effects[[BITS, PAID, RECURSIVE]], prices.opens, numbers])
            menu = Menu(layout, numbers[allowed], prices.encoded[allowed])
            self._offers[key] = Offer(menu, traits[:, allowed])
        return self._offers[key]

    def _all_prices(self, layout: Layout) -> _Prices:
        parts = [self._fresh_prices(ancestor) for ancestor in layout.lineage]
        needs, row = np.zeros((len(layout.tests), len(layout.links))), 0
        for part in parts:
            needs[row : row + len(part.needs), : part.needs.shape[1]] = part.needs
            row += len(part.needs)
        return _Prices(
            np.concatenate([part.encoded for part in parts]),
            needs,
            np.concatenate([part.own for part in parts]),
            np.concatenate([part.opens for part in parts]),
            parts[-1].links,
        )

    def _fresh_prices(self, layout: Layout) -> _Prices:
        if layout not in self._prices:
            tests = layout.tests[layout.fresh :]
            links = [
                _effects(link.test)
                if link.test
                else _Effects(paid=self.required >> n & 1, forbidden=self.gates >> n & 1)
                for n, link in enumerate(layout.links)
            ]
            self._prices[layout] = _Prices(
                encode(tests, self._width),
                _bit_rows([test.needs for test in tests], len(links)),
                np.array([*map(_effects, tests)], float).reshape(len(tests), _EFFECTS),
                np.array([bool(test.new_arguments) for test in tests], float),
                np.array(links, float).reshape(len(links), _EFFECTS),
            )
        return self._prices[layout]


def _effects(test: Test) -> _Effects:
    if test.is_presence:
        return _Effects()
    if test.source is None or test.kind == kinds.VALUE:
        return _Effects(test.bits, variables=-1)
    if not isinstance(test.source, Literal) or test.source.only_names:
        return _Effects(test.bits, literals=1)
    names = len(test.source.names)
    literals, variables = 1 + names, len(test.new_arguments) + names
    return _Effects(test.bits, 0, test.source.recursive, literals, variables)


def _bit_rows(sets: list[int], count: int) -> Floats:
    size = count // 8 + 1
    data = np.frombuffer(b"".join(bits.to_bytes(size, "little") for bits in sets), np.uint8)
    return np.unpackbits(data.reshape(len(sets), size), 1, count, "little").astype(float)
