"""The ways in which keys lead on from an example."""

from collections.abc import Iterator
from functools import cache

from relearn.data.catalog import Link
from relearn.data.dates import DAY
from relearn.data.keys import is_unique, is_whole
from relearn.data.matching import converted
from relearn.data.wiring import Wiring
from relearn.features.aggregates import Clock, Join, Route


class Routes:
    def __init__(self, wiring: Wiring) -> None:
        self.wiring, self.timing = wiring, wiring.timing
        self._join = cache(self._made)
        column, through = self.timing.clock, self.timing.through
        self._source = through.parent if through else wiring.home
        first = through and self._join(through, True)._replace(stamp=None, guards=())
        self.start = Route((), column and Clock(column, first))

    def after(self, route: Route) -> Iterator[Route]:
        """A route never goes back to the row that it came from, though it may to its siblings."""
        wiring, last = self.wiring, route.joins[-1] if route.joins else None
        table = last.table if last else wiring.home
        before = route.joins[-2].table if len(route.joins) > 1 else wiring.home
        back = last and (before, last.far, last.near)
        for link in wiring.links:
            for upward in [True] * (link.child == table) + [False] * (link.parent == table):
                join = self._join(link, upward)
                is_back = last and (join.table, join.near, join.far) == back
                if is_back and last and (join.is_single or not last.is_single):
                    continue
                if join.table == wiring.home and not wiring.is_whole:
                    continue
                # The row that gives an example its time is as good as its own.
                if not last and upward and link == self.timing.through:
                    join = join._replace(stamp=None)
                yield route._replace(joins=(*route.joins, join))

    def _made(self, link: Link, upward: bool, guarded: tuple[str, ...] = ()) -> Join:
        ends = (link.child, link.columns), (link.parent, link.keys)
        (_, near), (title, far) = ends if upward else ends[::-1]
        table, stamp = self.wiring.tables[title], self.timing.stamps.get(title)
        twins = sum({k.child, k.parent} == {link.child, link.parent} for k in self.wiring.links)
        is_plain = twins == 1 and link.child != link.parent
        name = title if is_plain else f"{title}[{'' if upward else 'by '}{','.join(link.columns)}]"
        parents = (
            self._join(other, True, (*guarded, title))
            for other in self.wiring.links
            if other.child == title and not stamp and other.parent not in (*guarded, title)
            if (upward or other != link)
            and (self.wiring.is_whole or other.parent != self.wiring.home)
        )
        guards = tuple(
            parent for parent in parents if parent.is_single and (parent.stamp or parent.guards)
        )
        is_single = is_unique(table.fields(far))
        lag = (
            DAY - 1 if stamp and self._has_hours(self._source) and not self._has_hours(title) else 0
        )
        return Join(name, title, near, far, is_single, stamp, guards, lag)

    def _has_hours(self, title: str) -> bool:
        table, stamp = self.wiring.tables[title], self.timing.stamps[title]
        return stamp.kind == "date" and not is_whole(
            converted(table.fields([stamp.name])[0], stamp, table)
        )
