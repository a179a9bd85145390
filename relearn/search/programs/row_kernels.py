"""Kernels on a table of bindings: test a literal on its rows, count examples, join."""

import numpy as np

from relearn.engine.intrinsics import as_long, bit_count, lowest_bit
from relearn.engine.jit import Floats, Ids, Longs, Rows, inlined, inner, kernel
from relearn.engine.join_kernels import HASHED, HEADER, LOWEST, PARTIAL, PAYLOAD, ROWS, SLOTS, WIDTH
from relearn.search.programs.kernels import (
    ARGS,
    ARITY,
    ASKED,
    AT_LEAST,
    BITS,
    BY_INPUTS,
    CHOSEN,
    DEEP,
    DEPTH,
    DOUBTFUL,
    ENDS,
    EQUAL,
    FAILS,
    FIRST,
    FORM,
    GOAL,
    INPUTS,
    KIND,
    LESS,
    LIVE,
    NEW,
    OFFSET,
    OPENED,
    ROW_LIMIT,
    SKIPPED,
    SPLIT,
    START,
    TYPE,
    UNEQUAL,
    UNKNOWN,
    VARS,
    WORDS,
    WORK,
    Language,
    Lookups,
    Stack,
)

_ODD = 0x1E3779B97F4A7C15


@inlined
def _prepare(forms: Ids, candidate: Ids, known: int, plan: Ids) -> tuple[int, int, bool]:
    """The set of key arguments, their number, and whether answers have to be compared too.

    `plan[0]` gets the keys' rows of the table. For each other argument, `plan[1]` gets the row to
    compare it with; or 0; or, negated, one more than the earlier argument that it repeats.
    `plan[2]` gets the variable.
    """
    form = candidate[FORM]
    keyed, keys, rest, compares = 0, 0, 0, False
    for k in range(forms[form, ARITY]):
        variable = candidate[ARGS + k]
        if variable < known and (forms[form, INPUTS] >> k & 1 or not forms[form, BY_INPUTS]):
            keyed, plan[0, keys], keys = keyed | 1 << k, 1 + variable, keys + 1
            continue
        plan[1, rest], plan[2, rest] = 1 + variable if variable < known else 0, variable
        for j in range(rest):
            if variable >= known and plan[2, j] == variable:
                plan[1, rest] = -1 - j
        compares |= plan[1, rest] != 0
        rest += 1
    return keyed, keys, compares


@inlined
def _mixed(mixed: int, key: int) -> int:
    mixed = (mixed + key) * _ODD
    return mixed ^ mixed >> 29


@inlined
def _slot(arena: Ids, at: int, cells: Ids, plan: Ids, keys: int, row: int) -> int:
    """Where a row's key has its slot, in the layout of `join_kernels.find_slots`."""
    count = arena[at + SLOTS]
    if arena[at + LOWEST] != HASHED:
        slot = cells[plan[0, 0], row] - arena[at + LOWEST] if keys else 0
        return at + HEADER + 2 * (slot if 0 <= slot < count else count)
    mixed = 0
    for k in range(keys):
        mixed = _mixed(mixed, cells[plan[0, k], row])
    slot = (mixed * _ODD >> 32 & 0xFFFFFFFF) * count >> 32
    while True:
        place = at + HEADER + slot * (keys + 2)
        differs = 0
        for k in range(keys):
            differs |= arena[place + 2 + k] ^ cells[plan[0, k], row]
        if differs == 0 or arena[place + 1] == 0:
            return place
        slot = slot + 1 if slot + 1 < count else 0


@inlined
def _fits(arena: Ids, at: int, answer: int, cells: Ids, plan: Ids, rest: int, row: int) -> bool:
    start, stride = at + arena[at + PAYLOAD] + answer, arena[at + ROWS]
    for j in range(rest):
        other = plan[1, j]
        if other:
            wanted = cells[other, row] if other > 0 else arena[start + (-1 - other) * stride]
            if arena[start + j * stride] != wanted:
                return False
    return True


@inner
def _compare(
    kind: int, constant: float, numbers: Floats, left: Ids, right: Ids, row: int, out: Longs
) -> None:
    for word in range(len(out)):
        bits = 0
        for bit in range(64):
            a, b = left[row + 64 * word + bit], right[row + 64 * word + bit]
            if kind <= UNEQUAL:
                holds = (a == b) == (kind == EQUAL)
            elif kind == LESS:
                holds = numbers[a] < numbers[b]
            elif kind == OFFSET:
                holds = numbers[a] == numbers[b] + constant
            else:
                holds = numbers[a] >= constant if kind == AT_LEAST else numbers[a] <= constant
            bits |= as_long(holds) << bit
        out[word] = bits


@inlined
def _stirred(mixed: int, key: int) -> int:
    """A hash of 32 bits, so that a vector instruction makes eight."""
    return (mixed + key) * 0x9E3779B1 & 0xFFFFFFFF


@inlined
def _sieve_bit(mixed: int, words: int) -> int:
    return as_long(mixed) * words >> 27


@kernel
def sieve(arena: Ids, at: int) -> None:
    """Before a hashed index, in a word for each slot, set a bit for the hash of each key.

    Most tests fail on most rows. The sieve says so without a branch that is hard to predict.
    """
    count, keys = arena[at + SLOTS], arena[at + WIDTH]
    for place in range(at + HEADER, at + HEADER + count * (keys + 2), keys + 2):
        if arena[place + 1]:
            mixed = 0
            for k in range(keys):
                mixed = _stirred(mixed, arena[place + 2 + k])
            mixed = _sieve_bit(mixed, count)
            arena[at - count + (mixed >> 5)] |= 1 << (mixed & 31)


@inlined
def _sift(arena: Ids, at: int, cells: Ids, plan: Ids, keys: int, start: int, hashes: Rows) -> int:
    """Which of 64 rows have a key that passes the sieve."""
    words, passed = arena[at - arena[at + SLOTS] : at], 0
    for bit in range(64):
        hashes[bit] = 0
    for k in range(keys):
        column = cells[plan[0, k], start : start + 64]
        for bit in range(64):
            hashes[bit] = _stirred(hashes[bit], column[bit])
    for bit in range(64):
        mixed = _sieve_bit(hashes[bit], len(words))
        passed |= (as_long(words[np.uint64(mixed >> 5)]) >> (mixed & 31) & 1) << bit
    return passed


@inner
def _look_up(
    forms: Ids,
    lookups: Lookups,
    state: Longs,
    cells: Ids,
    plan: Ids,
    candidate: Ids,
    known: int,
    start: int,
    out: Longs,
) -> int:
    """Set a bit for each row from `start` on where the goal has an answer. Returns any trouble."""
    arena, places, _, questions, hashes = lookups
    form = candidate[FORM]
    keyed, keys, compares = _prepare(forms, candidate, known, plan)
    at, trouble = places[forms[form, GOAL], keyed], 0
    if at and keys == 1 and not compares and arena[at + LOWEST] != HASHED:
        column = cells[plan[0, 0]]
        lowest, count = arena[at + LOWEST], np.uint32(arena[at + SLOTS])
        for word in range(len(out)):
            bits = 0
            for bit in range(64):
                slot = min(np.uint32(column[np.uint64(start + 64 * word + bit)] - lowest), count)
                bits |= as_long(arena[np.uint64(at + HEADER + 1 + 2 * slot)] != 0) << bit
            out[word] = bits
        state[WORK] += 16 * len(out)
        return 0
    if at and not compares and not arena[at + PARTIAL] and arena[at + LOWEST] == HASHED:
        for word in range(len(out)):
            out[word] = rows = _sift(arena, at, cells, plan, keys, start + 64 * word, hashes)
            state[WORK] += 24 + 3 * keys + 4 * bit_count(rows)
            while rows:
                place = _slot(arena, at, cells, plan, keys, start + 64 * word + lowest_bit(rows))
                out[word] ^= rows & -rows if arena[place + 1] == 0 else 0
                rows &= rows - 1
        return 0
    holds, previous = False, -1
    for word in range(len(out)):
        bits = 0
        for bit in range(64):
            row = start + 64 * word + bit
            place = _slot(arena, at, cells, plan, keys, row) if at else 0
            first, last = arena[place], arena[place + 1]
            holds = first < last
            if compares:
                while first < last and not _fits(
                    arena, at, first, cells, plan, forms[form, ARITY] - keys, row
                ):
                    first += 1
                    state[WORK] += 1
                holds = first < last
            if not at or arena[at + PARTIAL]:
                trouble |= DOUBTFUL if first > last else 0
                if last == 0:
                    trouble |= UNKNOWN
                    asked = state[ASKED]
                    if asked < len(questions) and (at or previous < 0):
                        questions[asked, 0], questions[asked, 1] = forms[form, GOAL], keyed
                        for k in range(keys):
                            questions[asked, 2 + k] = cells[plan[0, k], row]
                        state[ASKED], previous = asked + 1, row
            bits |= as_long(holds) << bit
        out[word] = bits
    state[WORK] += 200 * len(out)
    return trouble


@inner
def mark_rows(
    language: Language,
    lookups: Lookups,
    stack: Stack,
    depth: int,
    number: int,
    at: int,
    first: int,
    last: int,
) -> int:
    """Write some words of a candidate's bitset at `at`. Returns any trouble."""
    node, bits, candidate = stack.nodes[depth], stack.bits, stack.candidates[number]
    trouble, kind, source = 0, language.forms[candidate[FORM], KIND], at
    if not node[OPENED]:
        source = stack.nodes[depth - 1, BITS] + candidate[DEEP] * node[WORDS]
    elif kind <= FAILS:
        trouble = _look_up(
            language.forms, lookups, stack.state, stack.cells, stack.plan, candidate,
            node[VARS], node[START] + 64 * first, bits[at + first : at + last],
        )  # fmt: skip
    else:
        left = stack.cells[1 + candidate[ARGS]]
        right = stack.cells[1 + candidate[ARGS + int(kind < AT_LEAST)]]
        _compare(
            kind, language.constants[candidate[FORM]], lookups.numbers, left, right,
            node[START] + 64 * first, bits[at + first : at + last],
        )  # fmt: skip
        stack.state[WORK] += 24 * (last - first)
    flip, live = -as_long(kind == FAILS and node[OPENED] == 1), node[LIVE]
    for word in range(first, last):
        bits[at + word] = (bits[source + word] ^ flip) & bits[live + word]
    stack.state[WORK] += 6 + last - first
    return trouble


@inlined
def _examples(bits: Longs, at: int, ends: int, word: int, carry: int) -> tuple[int, int]:
    """The last rows of the examples that have any row in a bitset: a sum carries bits that far."""
    rows, inner = bits[at + word], ~bits[ends + word]
    total = (rows & inner) + inner + carry
    return (total | rows) & ~inner, ((rows & inner) | (inner & ~total)) >> 63 & 1


@inner
def count_examples(bits: Longs, at: int, ends: int, first: int, last: int) -> int:
    count = carry = 0
    for word in range(first, last):
        found, carry = _examples(bits, at, ends, word, carry)
        count += bit_count(found)
    return count


@inner
def project(bits: Longs, at: int, node: Longs, words: int, owners: Ids, out: Longs) -> None:
    """From a bitset of rows to one of examples."""
    for word in range(len(out)):
        out[word] = 0
    carry = 0
    for word in range(words):
        found, carry = _examples(bits, at, node[ENDS], word, carry)
        while found:
            example = owners[node[START] + 64 * word + lowest_bit(found)]
            out[example >> 6] |= 1 << (example & 63)
            found &= found - 1


@kernel
def frame(cells: Ids, bits: Longs, node: Longs, section: int, start: int, stop: int) -> int:
    """Close the rows of the positives, section SPLIT, or then of the negatives, section WORDS.

    Copies of the last row fill its word. Returns the row after that. The live rows and the ends
    of examples are marked once both are there.
    """
    padded = (stop + 63) & -64
    for column in range(1 + node[VARS]):
        for row in range(stop, padded):
            cells[column, row] = cells[column, stop - 1] if column else -1
    node[section] = (padded - start) >> 6
    if section == WORDS:
        node[LIVE] = node[ENDS] + node[WORDS]
        node[BITS] = node[LIVE] + node[WORDS]
        for word in range(node[WORDS]):
            live = ends = 0
            for bit in range(64):
                row = start + 64 * word + bit
                live |= as_long(cells[0, row] >= 0) << bit
                ends |= as_long(row + 1 == padded or cells[0, row] != cells[0, row + 1]) << bit
            bits[node[LIVE] + word], bits[node[ENDS] + word] = live, ends & live
    return padded


@inner
def join(forms: Ids, lookups: Lookups, stack: Stack, depth: int) -> bool:
    """Make the table of a node whose literal opens. False if there is nothing to do below it."""
    state, nodes, _, variables, cells, candidates, _, bits, plan = stack
    parent, node, arena = nodes[depth - 1], nodes[depth], lookups.arena
    candidate, known = candidates[node[CHOSEN]], parent[VARS]
    keyed, keys, compares = _prepare(forms, candidate, known, plan)
    at = lookups.places[forms[candidate[FORM], GOAL], keyed]
    rest = forms[candidate[FORM], ARITY] - keys
    matched = parent[BITS] + (node[CHOSEN] - parent[FIRST]) * parent[WORDS]
    out = node[START] = parent[START] + 64 * parent[WORDS]
    stop = min(
        out
        + max(
            state[ROW_LIMIT] ** 2 // (64 * nodes[0, WORDS]) * (depth == 1),
            state[ROW_LIMIT],
            96 * parent[WORDS],
        ),
        cells.shape[1] - 128,
        out + 16 * (len(bits) - node[ENDS]) - 128,
    )
    for section in range(SPLIT, WORDS + 1):
        for word in range(parent[SPLIT] if section == WORDS else 0, parent[section]):
            rows = bits[matched + word]
            while rows:
                row = parent[START] + 64 * word + lowest_bit(rows)
                rows &= rows - 1
                first, last = 0, 1
                if candidate[NEW]:
                    place = _slot(arena, at, cells, plan, keys, row)
                    first, last = arena[place], arena[place + 1]
                if out + last - first > stop:
                    state[SKIPPED] += 1
                    state[WORK] += 3 * (out - node[START])
                    return False
                for answer in range(first, last):
                    if candidate[NEW]:
                        if compares and not _fits(arena, at, answer, cells, plan, rest, row):
                            continue
                        for j in range(rest):
                            cell = at + arena[at + PAYLOAD] + j * arena[at + ROWS] + answer
                            cells[1 + plan[2, j], out] = arena[cell]
                    for column in range(1 + known):
                        cells[column, out] = cells[column, row]
                    out += 1
        out = frame(cells, bits, node, section, node[START], out)
    state[WORK] += 4 * (out - node[START])
    # A new variable that always equals an old one says nothing that the old one cannot.
    for new in range(known, node[VARS]):
        for old in range(new):
            row = node[START]
            while row < out and cells[1 + new, row] == cells[1 + old, row]:
                row += 1
            alike = variables[new, TYPE] == variables[old, TYPE]
            if row == out and alike and variables[old, DEPTH] <= variables[new, DEPTH]:
                return False
    return True
