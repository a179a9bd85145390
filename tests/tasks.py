"""Small tasks, written out as Prolog text."""

import random
from itertools import permutations, product

import relearn
from relearn.logic.clauses import to_clause
from relearn.logic.reader import read_term
from relearn.logic.terms import variant_key


def facts(name, rows):
    rows = (row if isinstance(row, tuple) else (row,) for row in rows)
    return "".join(f"{name}({','.join(map(str, row))}).\n" for row in rows)


def examples(name, rows, holds):
    """Each of the rows, labelled by `holds`."""
    rows = [row if isinstance(row, tuple) else (row,) for row in rows]
    return "".join(
        f"{'pos' if holds(*row) else 'neg'}({name}({','.join(map(str, row))})).\n" for row in rows
    )


def closure(pairs):
    found = set(pairs)
    while more := {(a, d) for a, b in found for c, d in pairs if b == c} - found:
        found |= more
    return found


def family(size, seed=0):
    """People, and (parent, child) pairs."""
    draw = random.Random(seed)
    people = [f"p{n}" for n in range(size)]
    pairs = {(people[draw.randrange(max(0, n - 6), n)], people[n]) for n in range(2, size)}
    return people, sorted(pairs)


def pairs_of(things):
    return list(product(things, repeat=2))


def things(count, seed=0):
    """Background on objects with a colour, a shape and a weight, and their values by name."""
    draw = random.Random(seed)
    rows = {
        f"o{n}": (
            draw.choice(["red", "green", "blue"]),
            draw.choice(["round", "square"]),
            round(draw.uniform(0, 100), 1),
        )
        for n in range(count)
    }
    text = "".join(
        facts(name, [(thing, values[n]) for thing, values in rows.items()])
        for n, name in enumerate(["colour", "shape", "weight"])
    )
    return text, rows


def learn(text, target=None, name="foil", **settings):
    return relearn.learner(name, **settings).fit(relearn.load(text=text, target=target))


def clauses(learner):
    return [" ".join(str(clause).split()) for clause in learner.model_.clauses]


def meanings(texts):
    """Equal for programs that differ only in the order of clauses and of literals."""
    programs = (to_clause(read_term(text)) for text in texts)
    return {
        frozenset(variant_key(clause.head, *body) for body in permutations(clause.body))
        for clause in programs
    }


def mistakes(learner):
    scores = learner.run_.train.scores
    return scores.fn + scores.fp


def trains(count, seed=0, **shares):
    """Background on trains whose cars have each property by chance, and the cars of each train."""
    draw = random.Random(seed)
    cars = {
        f"t{n}": {
            f"c{n}_{k}": {name for name, share in shares.items() if draw.random() < share}
            for k in range(draw.randint(1, 4))
        }
        for n in range(count)
    }
    text = facts("has_car", [(train, car) for train in cars for car in cars[train]])
    for name in shares:
        text += facts(name, [car for own in cars.values() for car in own if name in own[car]])
    return text, {train: list(own.values()) for train, own in cars.items()}


def exports_exactly(swi, path, learner, task):
    """Whether SWI-Prolog, given the export beside a background file, proves what relearn does."""
    atoms = task.examples().terms(task.program.symbols)
    return swi.proved(path, learner.export(), atoms) == learner.predict(task).tolist()
