"""Which islands of a body could come to meet, so that the enumerator may skip the others.

An island is a set of local variables that literals connect. Two can only meet by a literal that
the earlier one could not have had first.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from relearn.engine.jit import Longs
from relearn.search.programs.literal_forms import Form

Shape = tuple[tuple[str, ...], tuple[tuple[int, ...], ...]]  # a goal's types, and each way's inputs


def local_types(
    forms: Sequence[Form], head: Sequence[str], shared: Counter[str], room: Mapping[str, int]
) -> set[str]:
    """Those that a variable can have which is not `shared` among the parts of a body."""
    made = {kind for form in _unlike(forms).values() for kind in form.output_types}
    spare = made.union(Counter(head) - shared)
    return {kind for kind in spare if room[kind] > shared[kind]}


def links_of(
    forms: Sequence[Form], shapes: set[Shape], local: set[str], numbers: Mapping[str, int]
) -> Longs:
    """For each form: the types, as bits, that its new variables could come to meet."""
    count = len(numbers)
    leads, meets = np.eye(count, dtype=np.bool_), np.zeros((count, count), np.bool_)
    for names, directions in shapes:
        types = [numbers[name] for name in names]
        places = {n for n, name in enumerate(names) if name in local}
        for old in places:
            others = [places.intersection(inputs) - {old} for inputs in directions]
            for new in places - {old}:
                leads[types[old], types[new]] = True
                meets[types[new], types[old]] |= all(others)
    for _ in range(count.bit_length()):
        leads = leads @ leads
    meets = leads @ meets @ leads.T
    bits = np.bitwise_or.reduce(meets << (np.arange(count) & 63), axis=1, initial=0)
    links = {
        key: np.bitwise_or.reduce(bits[[numbers[name] for name in form.output_types]])
        for key, form in _unlike(forms).items()
    }
    return np.array([links[form.types, form.inputs] for form in forms], np.int64)


def _unlike(forms: Sequence[Form]) -> dict[object, Form]:
    """One for each choice of types and inputs. Most differ only in a name or a constant."""
    return {(form.types, form.inputs): form for form in forms}
