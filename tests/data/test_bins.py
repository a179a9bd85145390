import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from relearn.data.bins import fit_grid, thresholds
from relearn.data.frames import as_table


@given(
    st.floats(allow_nan=False, allow_infinity=False),
    st.floats(allow_nan=False, allow_infinity=False),
)
def test_a_threshold_divides_its_neighbours(first, second):
    low, high = sorted((first, second))
    [found] = thresholds(np.array([low]), np.array([high]))
    assert low <= found < high or low == high


def test_a_threshold_has_few_digits():
    assert thresholds(
        np.array([0.123, 3, 996, -0.4, 1.21e-5]), np.array([0.1871, 4, 1011, 0.3, 1.29e-5])
    ).tolist() == [0.16, 3, 1000, 0, 1.25e-5]


@given(
    st.lists(st.one_of(st.floats(width=32), st.integers(-3, 3)), min_size=1, max_size=400),
    st.integers(2, 40),
)
def test_codes_are_those_of_a_search_of_the_edges(values, most):
    column = np.array(values, float)
    grid = fit_grid(as_table(column[:, None]), most)
    [codes], known = grid.encode(column[:, None]), np.isfinite(column)
    assert np.array_equal(codes, np.where(known, 1 + np.searchsorted(grid.edges[0], column), 0))
    assert codes.max() < grid.sizes[0] <= most + 1
    if len(distinct := np.unique(column[known])) <= most and len(values) <= 128 * most:
        assert len(np.unique(codes[known])) == len(distinct)


def test_a_value_too_rare_for_the_sample_still_gets_a_bin():
    column = np.zeros((100_000, 1))
    column[77] = 1
    assert fit_grid(as_table(column), 8).encode(column).sum() == 100_001
