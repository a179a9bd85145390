"""The records that the kernels for trees share. The file's name makes their cache follow it."""

from typing import NamedTuple

from relearn.engine.jit import Bytes, Codes, Floats, Ids, Longs, Mask, Rows

GAIN_RATIO, ENTROPY, GINI, SQUARES = range(4)
EITHER, BINARY, MULTIWAY = range(3)

# A node owns rows[START:END]. Riders are rows that follow the tests and have no say in them.
COLUMN, CHILD, GAPS_HIGH, SET_AT, SET_SIZE = range(5)
START, END, RIDERS, RIDERS_END, DEPTH, CHAIN, WAITS = range(5, 12)
SPENT, LINKS = 12, 13  # a bit for each of the first columns that have one value at a node
BELOW, ABOVE, EARNED = range(3)  # the values on each side of a threshold, and the test's gain
NODES, SETS, PENDING, RANDOM = range(4)
# A column's best test. LAST_LOW and FIRST_HIGH are bins; for a category, LAST_LOW marks a chain.
GAIN, SPREAD, LAST_LOW, FIRST_HIGH, GAPS_GO_HIGH = range(5)

AT_ONCE = 4  # columns: rows that fall in one bin wait for each other, but not for other columns
ORDERINGS = 8  # classes by whose share the levels of a category are put in order
NO_GAIN = -1e300
SPENT_BITS = 31


class Growth(NamedTuple):
    criterion: int
    branching: int
    max_depth: int
    min_leaf: float  # weight, or curvature
    min_gain: float  # for each unit of weight
    tried: int  # columns, drawn anew at each node
    sure: int  # so many of the first columns are always among them
    shrink: float  # added to a leaf's curvature
    choice_cost: float  # gain forgone for each bit that it takes to say which test of a column
    column_bits: float = 0.0  # for saying which column


class Columns(NamedTuple):
    codes: Codes
    slots: Ids  # each column's place in `codes`; or for a thin one, ~(the bin of zero)
    nominal: Mask
    sizes: Ids
    edges: Floats
    starts: Ids
    bits: Floats  # the cost of stating each
    names: Ids  # what the tree calls each
    opens: Mask  # whether a test on it makes new columns possible, so that its children must wait


class Nodes(NamedTuple):
    links: Ids
    marks: Floats
    sums: Floats
    sets: Bytes  # from a node's SET_AT, 1 for each bin that goes high
    counts: Longs
    pending: Ids  # (node, whether the histogram of the same position in the pool is its own)
    rows: Rows
    riders: Rows


class Scan(NamedTuple):
    """Room for judging one column."""

    order: Ids  # the bins that the node's rows occupy
    keys: Floats
    sums: Floats  # (3, bins)
    classes: Ids  # those that the node has
    logs: Floats  # x log x for small whole x


class Room(NamedTuple):
    labels: Ids  # of a node's rows, gathered
    amounts: Floats
    spare: Rows
    keys: Floats
    pool: Floats  # whole histograms, for the subtraction
    histogram: Floats  # of AT_ONCE columns, all zero between uses
    places: Ids  # four runs of AT_ONCE: in that histogram, in a whole one, and two for `fill_some`
    thin: Floats  # a whole histogram of the thin columns, all zero between nodes
    stored: Mask  # whether the node's rows have any cell of each column, all false between nodes
    codes: Codes  # of the thin column that is being split on
    occupied: Longs  # a bit for each bin, all zero between uses
    drawn: Ids
    tests: Floats  # (columns, 5)
    sides: Bytes  # for each bin of a category, whether its column's best test sends it high
