"""Conditions as text."""

import numpy as np
import pytest

from relearn.data.labels import Target
from relearn.data.table import Column
from relearn.models.conditions import GAP_NOTE, Condition
from relearn.models.rule_list import RuleList


@pytest.mark.parametrize("gaps", [(False, False), (True, False), (False, True)])
@pytest.mark.parametrize("name", ["c", "long" * 30])
def test_the_note_on_gaps_is_for_marks_and_not_for_products(gaps, name):
    body = tuple(Condition(n, above=1.0, gaps=each) for n, each in enumerate(gaps))
    rules = RuleList((body,), np.array([1, 0], np.int32), np.ones((2, 2)))
    text = rules.text([Column("a * b"), Column(name)], Target("y", ("no", "yes")))
    assert (GAP_NOTE in text) == any(gaps)
