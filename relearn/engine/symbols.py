"""Gives every ground term a small integer, so that relations are arrays of integers."""

import copy
import struct
from collections.abc import Iterable, Iterator

import numpy as np

from relearn.engine import symbol_kernels as kernels
from relearn.engine.jit import Bytes, Floats, Ids, Longs, Mask
from relearn.engine.symbol_kernels import ATOM, BIG_INTEGER, COMPOUND, FLOAT, INTEGER, STRING
from relearn.logic.terms import CONS, NIL, String, Struct, Term, bottom_up

MISSING = -1
STREAM_BATCH, _IN_BULK, _ATOMS_AT_ONCE = 4096, 2000, 1 << 16
_EXACT_IN_FLOAT = 2**53


class Symbols:
    """Equal terms have equal ids. Terms live in arrays and become Python objects on request."""

    def __init__(self) -> None:
        self.table = kernels.SymbolTable(
            np.zeros(1024, np.int32),
            np.zeros(256, np.int64),
            np.zeros(512, np.int64),
            np.zeros(1, np.int64),
        )
        self._shared = False
        self._terms: dict[int, Term] = {}
        self._ids: dict[object, int] = {}
        self._numbers: Floats = np.empty(0)
        assert (self.intern(NIL), self.intern(CONS)) == (kernels.NIL_ID, kernels.CONS_ID)

    def __len__(self) -> int:
        return int(self.table.size[0])

    def fork(self) -> "Symbols":
        """A table with the same ids so far, which grows without touching this one."""
        fork = copy.copy(self)
        fork._terms, fork._ids = dict(self._terms), dict(self._ids)
        fork._shared = self._shared = True
        return fork

    def reserve(self, symbols: int, words: int) -> None:
        """Make room for this many more, and stop sharing arrays with a fork."""
        table, count = self.table, len(self)
        used = int(table.starts[count])
        slots = table.slots
        if 2 * (count + symbols) > len(slots):
            slots = np.zeros(1 << (2 * (count + symbols) - 1).bit_length(), np.int64)
            kernels.rehash(table.slots, slots)
        elif self._shared:
            slots = slots.copy()
        self.table = kernels.SymbolTable(
            _with_room(table.words, used, words, self._shared),
            _with_room(table.starts, count + 1, symbols + 2, self._shared),
            slots,
            table.size.copy(),
        )
        self._shared = False

    def intern(self, term: Term) -> int:
        """The id of a ground term."""
        known = self._ids.get(_cache_key(term))
        if known is not None:
            return known
        if type(term) is not Struct:
            words = np.frombuffer(_encode(term), np.int32)
            return self._ids.setdefault(_cache_key(term), int(self._intern_keys(words[:, None])[0]))
        for part in bottom_up(term, self._ids.__contains__):
            ids = np.array([self.intern(argument) for argument in part.args], np.int32)
            self._ids[part] = symbol = int(self.compounds(part.name, ids[:, None])[0])
            self._terms.setdefault(symbol, part)
        return self._ids[term]

    def intern_all(self, terms: Iterable[Term]) -> Ids:
        listed = [*terms]
        if len(listed) < _IN_BULK or {*map(type, listed)} != {str}:
            return np.array([*map(self.intern, listed)], np.int32)
        spelt = [str(atom).encode(errors="surrogatepass") for atom in listed]
        ends = np.cumsum([-1, *(len(atom) + 1 for atom in spelt)])
        return self.intern_atoms(np.frombuffer(b" ".join(spelt), np.uint8), ends)

    def intern_atoms(self, text: Bytes, ends: Longs) -> Ids:
        """Atom n is the UTF-8 between the bytes at `ends[n]` and `ends[n + 1]`."""
        ids = np.empty(len(ends) - 1, np.int32)
        for first in range(0, len(ids), _ATOMS_AT_ONCE):  # since most may be known already
            own = ends[first : first + _ATOMS_AT_ONCE + 1]
            self._make_room(len(own), 2 * len(own) + (own[-1] - own[0]) // 4)
            kernels.intern_atoms(*self.table, text, own, ids[first : first + _ATOMS_AT_ONCE])
        return ids

    def adopted(self, ids: Ids, other: "Symbols") -> Ids:
        """The ids here of another table's terms."""
        return self.intern_all(map(other.term, ids.ravel().tolist())).reshape(ids.shape)

    def intern_numbers(self, numbers: Floats) -> Ids:
        """Those that are whole become integers."""
        whole = (numbers == np.rint(numbers)) & (abs(numbers) < _EXACT_IN_FLOAT)
        bits = np.where(whole, np.where(whole, numbers, 0).astype(np.int64), numbers.view(np.int64))
        keys = np.empty((3, len(numbers)), np.int32)
        keys[0], keys[1:] = np.where(whole, INTEGER, FLOAT), bits.view(np.int32).reshape(-1, 2).T
        return self._intern_keys(keys)

    def compounds(self, name: str, columns: Ids) -> Ids:
        """The id of `name(...)` for each row of arguments; `columns` is (arity, rows)."""
        keys = np.empty((len(columns) + 2, columns.shape[1]), np.int32)
        keys[0], keys[1], keys[2:] = COMPOUND | len(columns) << 3, self.intern(name), columns
        return self._intern_keys(keys)

    def _intern_keys(self, keys: Ids) -> Ids:
        ids = np.empty(keys.shape[1], np.int32)
        self._make_room(len(ids), keys.size)
        kernels.intern_keys(*self.table, keys, ids)
        return ids

    def _make_room(self, symbols: int, more_words: int) -> None:
        words, starts, slots, count = self.table
        lacks_words = starts[count[0]] + more_words > len(words)
        lacks_slots = count[0] + symbols + 2 > min(len(starts), len(slots) // 2)
        if self._shared or lacks_words or lacks_slots:
            self.reserve(symbols, more_words)

    def term(self, symbol: int) -> Term:
        """The same object every time, so that `intern` knows it again at once."""
        terms = self._terms
        if symbol in terms:
            return terms[symbol]
        pending = [int(symbol)]
        while pending:
            current = pending[-1]
            start, stop = self.table.starts[current : current + 2].tolist()
            words = self.table.words[start:stop]
            if words[0] & 7 == COMPOUND:
                parts = words[1:].tolist()
                if unknown := [part for part in parts if part not in terms]:
                    pending += unknown
                    continue
                name, *args = (terms[part] for part in parts)
                term: Term = Struct(str(name), tuple(args), True)
            else:
                term = _decode(words.tobytes())
            self._ids[_cache_key(terms.setdefault(current, term))] = pending.pop()
        return terms[symbol]

    def rows(self, columns: Ids) -> list[tuple[Term, ...]]:
        """The terms of an array of shape (arity, rows), row by row."""
        if not len(columns):
            return [()] * columns.shape[1]
        return list(zip(*(map(self.term, column) for column in columns.tolist()), strict=True))

    def stream(self, columns: Ids) -> Iterator[tuple[Term, ...]]:
        """As `rows`, for a reader that may stop early."""
        for start in range(0, columns.shape[1], STREAM_BATCH):
            yield from self.rows(columns[:, start : start + STREAM_BATCH])

    def kinds(self, ids: Ids) -> Ids:
        return self.table.words[self.table.starts[ids]] & 7

    def headers(self, ids: Ids) -> tuple[Ids, Ids]:
        """The functor and arity of each compound; MISSING and 0 for any other term."""
        words, at = self.table.words, self.table.starts[ids]
        compound = words[at] & 7 == COMPOUND
        functors = np.where(compound, words[at + compound], MISSING)
        return functors, np.where(compound, words[at] >> 3, 0)

    def arguments(self, ids: Ids, name: str, arity: int) -> tuple[Mask, Ids]:
        """Which terms have this functor, and their arguments as (arity, terms); 0 for the rest."""
        functors, arities = self.headers(ids)
        matched = (functors == self.intern(name)) & (arities == arity)
        at = np.where(matched, self.table.starts[ids] + 2 + np.arange(arity)[:, None], 0)
        return matched, self.table.words.take(at) * matched

    @property
    def numbers(self) -> Floats:
        """Each symbol's value; NaN where it is no number, or one that a float would round."""
        if len(self._numbers) < len(self):
            words, at = self.table.words, self.table.starts[len(self._numbers) : len(self)]
            kinds = words[at] & 7
            numeric = np.flatnonzero((kinds == INTEGER) | (kinds == FLOAT))
            bits = words[at[numeric, None] + np.array([1, 2])].view(np.int64)[:, 0]
            exact = np.where(np.abs(bits.astype(float)) < _EXACT_IN_FLOAT, bits, np.nan)
            values = np.full(len(at), np.nan)
            values[numeric] = np.where(kinds[numeric] == FLOAT, bits.view(np.float64), exact)
            self._numbers = np.concatenate([self._numbers, values])
        return self._numbers


def _with_room(array: np.ndarray, used: int, more: int, copy: bool) -> np.ndarray:
    if used + more <= len(array) and not copy:
        return array
    grown = np.empty(2 * used + more, array.dtype)
    grown[:used] = array[:used]
    return grown


def _cache_key(term: Term) -> object:
    """Python takes 1 and 1.0 for equal, and 0.0 and -0.0."""
    return ("float", term.hex()) if type(term) is float else term


def _encode(term: Term) -> bytearray:
    if isinstance(term, float):
        return bytearray(struct.pack("<id", FLOAT, term))
    if isinstance(term, int) and term.bit_length() < 64:
        return bytearray(struct.pack("<iq", INTEGER, term))
    if isinstance(term, int):
        kind, text = BIG_INTEGER, hex(term)
    else:
        assert isinstance(term, str | String), "only ground terms have ids"
        kind, text = (ATOM, term) if isinstance(term, str) else (STRING, term.text)
    data = text.encode(errors="surrogatepass")
    return bytearray(struct.pack("<i", kind | len(data) << 3) + data + bytes(-len(data) % 4))


def _decode(data: bytes) -> Term:
    kind, size = data[0] & 7, int.from_bytes(data[:4], "little") >> 3
    if kind in (INTEGER, FLOAT):
        number: int | float = struct.unpack_from("<q" if kind == INTEGER else "<d", data, 4)[0]
        return number
    text = data[4 : 4 + size].decode(errors="surrogatepass")
    return text if kind == ATOM else String(text) if kind == STRING else int(text, 16)
