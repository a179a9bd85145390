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
