import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relearn.engine import rowset
from relearn.engine.index import Index

rows_of = st.lists(st.tuples(*[st.integers(0, 5) | st.integers(0, 10**6)] * 3), max_size=12)


def columns(rows, width=3):
    return np.array(rows, np.int32).reshape(len(rows), 3).T[:width].copy()


@given(st.integers(0, 3), st.sampled_from([0, 6]), st.lists(st.tuples(st.booleans(), rows_of)))
def test_a_row_set_is_a_dictionary_whichever_way_rows_come(width, side, batches):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rowset, "_WORTH_AVOIDING_HASHES", 1)
        patch.setattr(rowset, "_BATCH", 5)
        ours, theirs = rowset.RowSet(width, side), {}
        for numbered, rows in batches:
            expected = [theirs.setdefault(row[:width], len(theirs)) for row in rows]
            if numbered:
                assert ours.add(columns(rows, width)).tolist() == expected
            else:
                ours.extend(columns(rows, width))
            assert [*map(tuple, ours.since().T.tolist())] == [*theirs]


@given(st.integers(0, 3), rows_of, rows_of)
def test_an_index_joins_as_nested_loops_do(width, relation, others):
    table = relation[::2] + others
    matches = Index(columns(relation), width).lookup(
        columns(table), np.arange(width, dtype=np.int32)
    )
    expected = [
        [*row, *match[width:]]
        for row in table
        for match in relation
        if row[:width] == match[:width]
    ]
    assert matches.joined(columns(table)).T.tolist() == expected
