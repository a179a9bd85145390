"""Damaged ARFF and C4.5 files."""

import pytest

import relearn
from relearn.errors import ReadError
from relearn.formats import arff, c45

HEADER = "@attribute x numeric\n@attribute y {a,b}\n@data\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("@attribute y {" + "'a'," * 200 + "\n@data\n", "t.arff:1:1: cannot read the type of y"),
        ("@attribute y date 'yyyy-mm-dd HH:mm'\n@data\n", "t.arff:1:1: .* one part twice"),
        (HEADER + "1,a\n\n2,b,{-1}\n", "t.arff:6: the weight cannot be -1"),
        (HEADER + "1,a,{0}\n", "t.arff:4: the weight cannot be 0"),
    ],
)
def test_a_fault_in_an_arff_file_has_its_line(files, text, message):
    with pytest.raises(ReadError, match=message):
        relearn.load(*files(t_arff=text))


def test_weights_stay_with_their_rows_past_a_row_of_commas(files):
    sheet = arff.read(*files(t_arff=HEADER + "1,a,{2}\n,\n2,b,{3}\n"))
    assert sheet.weights.tolist() == [2, 3]


def test_a_backslash_at_the_end_of_a_line_loses_no_attribute(files):
    [path] = files(t_names="yes,no.\ncolour: red, pale\\\n blue.\nsize: continuous.\n")
    colour, size, _ = c45.read_names(path).attributes
    assert (colour.column.name, colour.values, size.column.name) == (
        "colour",
        ["red", "pale blue"],
        "size",
    )


def test_an_exclusion_with_no_list_has_its_line(files):
    [path] = files(t_names="yes,no.\nsize: continuous.\nattributes excluded.\n")
    with pytest.raises(ReadError, match=r"t\.names:3:1: cannot read this attribute"):
        c45.read_names(path)
