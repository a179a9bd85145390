"""The records that the enumerator's kernels share: rows of integers, and tuples of arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relearn.engine.jit import Floats, Ids, Longs, Rows

MAX_ARITY, MAX_VARS, MAX_CANDIDATES = 8, 24, 8192

# A form is a literal but for its variables. Those with one GOAL differ only in direction, and are
# adjacent. TYPES and FIXED have an entry for each argument; FIXED is a head variable, or -1.
KIND, ARITY, INPUTS, GOAL, ONCE, REPEATS, BY_INPUTS, TYPES = range(8)
FIXED = TYPES + MAX_ARITY
FORM_WIDTH = FIXED + MAX_ARITY
HOLDS, FAILS, EQUAL, UNEQUAL, LESS, OFFSET, AT_LEAST, AT_MOST = range(8)

# A candidate. Arguments from the node's count of variables on are new ones.
FORM, SOURCE, USES, NEW, IDLE, HITS, MISSES, DEEP, ARGS = range(9)
CANDIDATE_WIDTH = ARGS + MAX_ARITY

# A node. Its table starts at row START and has the positives' rows in the first SPLIT words.
START, SPLIT, WORDS, ENDS, LIVE, BITS, VARS, AVAILABLE, PENDING, USED_ONCE = range(10)
# Its branches that are left go from NEXT to LAST by STRIDE. CURSOR is -1 until they are listed.
FIRST, LAST, CURSOR, NEXT, STRIDE, CHOSEN, OPENED, ISLANDS, ISLAND = range(10, 19)
# An island is a set of local variables that literals connect. Several have yet to meet.
NODE_WIDTH = ISLAND + MAX_VARS
# A node's bounds: its price, and the price from which a clause below it is useless. That of a
# conjunction goes on with such a limit for each part in its list.
PRICE, LIMIT, PART_LIMITS = range(3)
SIZE, WRONG = CHOSEN, SPLIT  # what the node of a conjunction has there: its literals and negatives
TYPE, DEPTH, GROUP, WITNESS, VARIABLE_WIDTH = range(5)

# The state of a search. CUT: a longer clause could be of use. SKIPPED: some table did not fit.
AT, WORK, NODES, ASKED, FOUND, PARTS, JUDGES, SEEN, CUT, SKIPPED, DROPPED, BODY = range(12)
# SHARED is the set of variables that parts may have in common, or -1 if bodies are not taken apart.
MOST_NODES, HEAD, SHARED, VAR_LIMIT, DEPTH_LIMIT, ROW_LIMIT, AIM, STATE_WIDTH = range(12, 20)

# A part is a connected body, and a conjunction is some parts.
LENGTH, LOCALS, MENTIONS, PART_ONCE, PART_WRONG, PART_WIDTH = range(6)
# What it looks for: every clause that could be part of a best program; one for each set of
# examples; or ever better ones by a score.
USEFUL, DISTINCT, GAIN, COVERAGE, ACCURACY, LAPLACE, M_ESTIMATE, POSONLY = range(8)
# The price of a missed positive and of a covered negative; limits; and what a score needs.
MISS, ERROR, MOST_WRONG, PRECISION, CEILING, FLOOR, PRIOR, WEIGHT = range(8)
DONE, PAUSED, ASKING, FULL = range(4)

DOUBTFUL, UNKNOWN = 1, 2  # what can be the trouble with a goal
SLACK = 1e-6


class Language(NamedTuple):
    forms: Ids
    prices: Floats
    constants: Floats  # of each form that compares numbers
    links: Longs  # of each form: the types, as bits, that its new variables could come to meet
    room: Ids  # by type: the most variables that a clause may have
    reach: Ids  # by type: the most arguments that one form has
    bottom: Ids  # a form and its terms in each row. If there are any, only these may be used


class Lookups(NamedTuple):
    """Indexes laid end to end. In a partial one, a slot that starts after its end is doubtful."""

    arena: Ids
    places: Longs  # (goals, sets of key arguments): where the index is, or 0
    numbers: Floats
    questions: Ids  # a goal, its set of keys and their values in each row
    hashes: Rows  # scratch: (64,)


class Stack(NamedTuple):
    state: Longs
    nodes: Longs
    bounds: Floats  # (nodes, 2)
    variables: Ids
    cells: Ids  # (1 + variables, rows); row 0 has the examples, the positives first
    candidates: Ids
    limits: Floats
    bits: Longs
    plan: Ids  # scratch: (3, MAX_ARITY)


class Found(NamedTuple):
    literals: Ids  # (bodies, literals, 1 + MAX_ARITY), each body ended by a negative form
    prices: Floats
    covers: Longs  # (bodies, words): the positives, and from the next word on the negatives

    def subset(self, numbers: Longs) -> "Found":
        return Found(self.literals[numbers], self.prices[numbers], self.covers[numbers])

    @classmethod
    def joined(cls, several: Sequence["Found"]) -> "Found":
        return cls(*map(np.concatenate, zip(*several, strict=True)))


class Parts(NamedTuple):
    found: Found
    facts: Ids
    limits: Floats


class Conjunctions(NamedTuple):
    """The stack of `conjoin`, with a row of each array for each node."""

    lists: Ids  # of the parts that may be added. The root has them all, the shortest first
    nodes: Longs
    bounds: Floats
    bits: Longs


class Harvest(NamedTuple):
    """A judge is a known clause. It rules out any that costs more and adds too little to it."""

    aims: Floats
    least: Floats  # by whole price: the positives that a clause has to cover
    found: Found
    hashes: Longs
    cheapest: Floats  # beside each hash
    judges: Longs
    verdicts: Floats  # (judges, 2): price with errors, and positives
