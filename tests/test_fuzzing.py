import pytest

from benchmarks.fuzzing import READERS
from benchmarks.fuzzing.cases import outcomes


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file_gives_a_result_or_an_error_that_names_it(name):
    found = [*outcomes(READERS[name], range(400))]
    assert [each.fault for each in found if each.fault] == []
    assert {each.is_refused for each in found} == {False, True}
