"""Every clause of a small bias, run naively: the slow twin of the enumerator and the combiner."""

import random
from itertools import combinations, product
from typing import NamedTuple

from tests.tasks import examples, facts


class Relation(NamedTuple):
    name: str
    types: tuple[str, ...]
    inputs: tuple[bool, ...]
    rows: frozenset[tuple[str, ...]]


class Puzzle(NamedTuple):
    head: tuple[str, ...]
    relations: list[Relation]
    labels: dict[tuple[str, ...], bool]
    max_body: int
    max_vars: int
    max_clauses: int

    @property
    def text(self):
        """With a bias in Popper's terms."""
        lines = [f"{name}({getattr(self, name)})." for name in self._fields[3:]]
        target = Relation("t", self.head, (True,) * len(self.head), frozenset())
        for name, types, inputs, _ in [target, *self.relations]:
            directions = ["in" if is_input else "out" for is_input in inputs]
            lines.append(f"{'head' if name == 't' else 'body'}_pred({name},{len(types)}).")
            lines.append(f"type({name},({','.join(types)},)).")
            lines.append(f"direction({name},({','.join(directions)},)).")
        lines += [facts(relation.name, sorted(relation.rows)) for relation in self.relations]
        return "\n".join([*lines, examples("t", self.labels, lambda *row: self.labels[row])])


def random_puzzle(seed, noise):
    """The labels are those of some clauses of the bias, but for a share that is drawn by chance."""
    draw = random.Random(seed)
    head = draw.choice([("a",), ("a",), ("a", "a"), ("a", "b")])
    domains = {kind: [f"{kind}{n}" for n in range(24 if head == (kind,) else 5)] for kind in "ab"}
    relations = []
    for number in range(draw.randint(3, 4)):
        types = (
            ("a", draw.choice("ab"))
            if number == 0
            else tuple(draw.choices("ab", k=draw.choice([1, 1, 2, 2, 3])))
        )
        inputs = (True, *(draw.random() < 0.25 * bool(number) for _ in types[1:]))
        rows = list(product(*(domains[kind] for kind in types)))
        size = min(max(1, int(len(rows) * draw.uniform(0.3, 0.7))), 36)
        relations.append(Relation(f"r{number}", types, inputs, frozenset(draw.sample(rows, size))))
    labels = dict.fromkeys(product(*(domains[kind] for kind in head)), False)
    puzzle = Puzzle(
        head, relations, labels, draw.choice([2, 3, 3]), draw.choice([3, 4]), draw.randint(1, 3)
    )
    narrow = sorted(sorted(rows) for rows in coverages(puzzle) if 0 < len(rows) < 0.6 * len(labels))
    for rows in draw.sample(narrow, min(len(narrow), puzzle.max_clauses)):
        labels |= dict.fromkeys(rows, True)
    labels |= {row: draw.random() < 0.5 for row in labels if draw.random() < noise}
    return puzzle


def bodies(puzzle):
    """In an order in which each literal has its inputs. Variables are numbers."""
    known, level = len(puzzle.head), {frozenset(): ((), puzzle.head)}
    for _ in range(puzzle.max_body):
        longer = {}
        for (body, types), relation in product(level.values(), puzzle.relations):
            for args in product(range(puzzle.max_vars), repeat=len(relation.types)):
                new = {
                    v: kind for v, kind in zip(args, relation.types, strict=True) if v >= len(types)
                }
                wider = (*types, *new.values())
                if (
                    list(new) == list(range(len(types), len(wider)))
                    and tuple(wider[v] for v in args) == relation.types
                    and all(
                        v < len(types)
                        for v, is_input in zip(args, relation.inputs, strict=True)
                        if is_input
                    )
                    and (relation, args) not in body
                ):
                    longer[frozenset([*body, (relation, args)])] = (*body, (relation, args)), wider
        level = longer
        for body, _ in level.values():
            if {v for _, args in body for v in args} >= set(range(known)):
                yield body


def holds(body, values):
    if not body:
        return True
    (relation, args), *rest = body
    for row in relation.rows:
        found = dict(zip(args, row, strict=True))
        fits = all((found | values)[v] == value for v, value in zip(args, row, strict=True))
        if fits and holds(rest, values | found):
            return True
    return False


def coverages(puzzle):
    """Each set of examples that a clause covers, with the size of the smallest that does."""
    found = {}
    for body in bodies(puzzle):
        covered = frozenset(row for row in puzzle.labels if holds(body, dict(enumerate(row))))
        found.setdefault(covered, 1 + len(body))
    return found


def least_cost(puzzle, error):
    """Size plus `error` for each example wrong, over clauses that each pay for themselves."""
    positives = {row for row, label in puzzle.labels.items() if label}

    def cost(clauses):
        covered = set().union(*(rows for rows, _ in clauses))
        return sum(size for _, size in clauses) + error * len(covered ^ positives)

    useful = [clause for clause in coverages(puzzle).items() if cost([clause]) < cost([])]
    useful = [(rows, size) for rows, size in useful if error < 100 or rows <= positives]
    return min(
        cost(choice) for n in range(puzzle.max_clauses + 1) for choice in combinations(useful, n)
    )
