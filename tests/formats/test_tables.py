import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import relearn
from relearn.data.table import cell_text
from relearn.errors import RelearnError

CLEAN = """town,joined,balance,left
Orléans,2021-03-14,1250.5,yes
Paris,2021-12-01,-3,no
Paris,,0.25,no
Orléans,2020-02-29,,yes
"""


def cells(path, **options):
    table = relearn.load(path, **options).table
    return {
        c.name: [cell_text(c, x) for x in column]
        for c, column in zip(table.columns, table.values.T.tolist(), strict=True)
    }


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(text, name="t.csv", encoding="utf-8", **options):
        Path(name).write_bytes(text.encode(encoding))
        return cells(name, **options)

    return read


def replaced(*pairs):
    text = CLEAN
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


SAVED_AS = {
    "semicolons and decimal commas": replaced(",", ";", ".25", ",25", "1250.5", "1.250,5"),
    "tabs": replaced(",", "\t"),
    "bars": replaced(",", "|"),
    "windows": "\ufeff" + replaced("\n", "\r\n"),
    "a title": "Customers, by town\nExported today,,,\n\n" + CLEAN,
    "a separator line": "sep=;\n" + replaced(",", ";"),
    "empty rows": replaced("no\n", "no\n\n,,,\n  \n"),
    "empty columns": replaced("\n", ",\n,").rstrip(",").replace("town", ",town"),
    "a trailing separator": replaced("yes\n", "yes,\n", "no\n", "no,\n"),
    "spaces": replaced(",", " , "),
    "quotes after spaces": replaced("yes", ' "yes"', "1250.5", '"1,250.5"'),
    "quotes twice over": replaced("Paris", '"""Paris"""', "Orléans", '"""Orléans"""'),
    "letter case": replaced("0.25,no", "0.25,NO", "29,,yes", "29,,Yes"),
    "gaps": replaced("s,,0", "s,N/A,0", "29,,", "29,-,"),
    "money": replaced("1250.5", '"$1,250.50"', "-3,", "($3),", "0.25", "$0.25"),
    "day first": replaced(
        "2021-03-14", "14/03/2021", "2021-12-01", "1/12/2021", "2020-02-29", "29/02/2020"
    ),
    "month first": replaced(
        "2021-03-14", "3/14/21", "2021-12-01", "12/1/21", "2020-02-29", "2/29/20"
    ),
    "month names": replaced(
        "2021-03-14",
        "14 Mar 2021",
        "2021-12-01",
        '"December 1, 2021"',
        "2020-02-29",
        "29-Feb-2020 00:00",
    ),
    "zones": replaced("2021-03-14", "2021-03-14T02:00:00+02:00", "2021-12-01", "2021-12-01 00:00Z"),
    "totals": CLEAN + "Total,,1247.75,\n",
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, way):
    assert read(SAVED_AS[way]) == read(CLEAN)


def test_the_clean_file_has_the_cells_that_it_shows(read):
    assert read(CLEAN) == pd.read_csv("t.csv", dtype=str, keep_default_na=False).to_dict("list")
    assert [column.kind for column in relearn.load("t.csv").table.columns] == [
        "category",
        "date",
        "number",
        "category",
    ]


@pytest.mark.parametrize("encoding", ["utf-16", "windows-1252"])
def test_other_encodings(read, encoding):
    assert read(CLEAN, encoding=encoding) == read(CLEAN)


def test_workbooks_and_parquet_read_as_the_clean_file(read):
    expected, frame = read(CLEAN), pd.read_csv("t.csv", parse_dates=["joined"])
    frame.to_parquet("t.parquet")
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"notes": ["see", "the next sheet"]}).to_excel(
            book, sheet_name="About", index=False
        )
        frame.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    assert cells("t.parquet") == cells("t.xlsx", target="left") == expected


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Paris,2021-01-01,5", "3 fields"),
        ("Paris,2021-01-01,5,no,x", "5 fields"),
        ('"Paris,2021-01-01,5,no', "quote"),
    ],
)
def test_a_ragged_row_is_an_error_that_names_its_line(read, row, message):
    with pytest.raises(RelearnError, match=f"t.csv:8:1: .*{message}"):
        read(f"Title\n{CLEAN}\n{row}\nParis,2021-01-01,5,no\n")


def test_a_late_decimal_and_a_row_that_starts_with_a_hash(read):
    found = read("name,n\n" + "a,1\n" * 5000 + "#b,1.6\n")
    assert (found["name"][-1], found["n"][-1], len(found["n"])) == ("#b", "1.6", 5001)


def test_bare_quotes_in_a_headerless_tab_separated_file_are_text(read):
    lines = ['ham\t"Hi" she said', 'spam\tWin 5" screens, now', 'ham\t"Unclosed', "ham\tOk"]
    found = read("\n".join(lines), "t.tsv")
    assert ["\t".join(row) for row in zip(found["c1"], found["c2"], strict=True)] == lines


def test_codes_keep_their_digits_and_short_codes_their_case(read):
    found = read(
        "zip,serial,genes,region\n00501,12345678901234567891,AA,NA\n7,12345678901234567892,Aa,EU\n7,1,aa,AS\n"
    )
    assert found == {
        "zip": ["00501", "7", "7"],
        "serial": ["12345678901234567891", "12345678901234567892", "1"],
        "genes": ["AA", "Aa", "aa"],
        "region": ["NA", "EU", "AS"],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "x,y\n01/02/2024,a\n03/04/2024,b\n",
            r"t.csv:2: x holds 01/02/2024, in which the day or the month",
        ),
        ("x;y\n867;b\n1.041;a\n", r"t.csv:3: x holds 1.041, whose mark"),
        ("x;y\n12;b\n1,234;a\n", r"t.csv:3: x holds 1,234, whose mark"),
        (
            "x,y\n" + "".join(f"{n}.5,a\n" for n in range(30)) + "\nabout 3,b\n",
            r"t.csv:33: x holds about 3",
        ),
    ],
)
def test_an_ambiguous_column_is_an_error_unless_it_is_not_read_as_such(read, text, message):
    read(text)
    with pytest.raises(RelearnError, match=message):
        relearn.Tree().fit(relearn.load("t.csv", target="y"))
    for option in ({"ignore": "x"}, {"categories": "x"}):
        assert relearn.Tree().fit(relearn.load("t.csv", target="y", **option)).stop_ == "complete"


def test_new_dates_are_read_in_the_order_that_training_showed(read):
    read("day,y\n" + "".join(f"{d}/{m}/2024,{m > 6}\n" for d in (5, 25) for m in range(1, 13)))
    learner = relearn.Tree().fit(relearn.load("t.csv", target="y"))
    read("day\n01/12/2024\n12/01/2024\n")
    assert learner.predict(relearn.load("t.csv")).tolist() == ["True", "False"]


def test_an_unknown_target_names_the_near_match(read):
    with pytest.raises(RelearnError, match="Did you mean balance"):
        read(CLEAN, target="ballance")


ARFF = r"""% a comment
@RELATION 'odd one'
@attribute 'the name' string
@ATTRIBUTE mark {'?', 'a, b', "it's", plain} % a comment
@attribute when date "dd.MM.yyyy HH:mm"
@attribute size REAL
@attribute class {yes,no,never}
@data
'O\'Neil', '?', "31.01.1999 12:00", 1e3, yes
% between
?,?,?,?,no, {3}
x%y
""".replace("x%y", "\"\",'a, b','01.02.1999 00:00',-.5,no % after")


def test_arff_quoting_dates_gaps_and_weights(read):
    assert read(ARFF, "t.arff") == {
        "the name": ["O'Neil", "", ""],
        "mark": ["?", "", "a, b"],
        "when": ["1999-01-31 12:00:00", "", "1999-02-01"],
        "size": ["1000", "", "-0.5"],
        "class": ["yes", "no", "no"],
    }
    task = relearn.load("t.arff")
    assert (task.target, task.weights.tolist()) == ("class", [1, 3, 1])
    chances = relearn.Bayes().fit(task).predict_proba(task)
    assert chances.shape == (3, 2)
    assert np.isfinite(chances).all()


def test_sparse_arff_leaves_out_zeros_and_first_values(read):
    header = (
        "@relation r\n@attribute x numeric\n@attribute k {z,'a b'}\n@attribute c {p,q}\n@data\n"
    )
    assert read(header + "{0 2.5, 1 'a b'}\n{}\n{1 ?,2 q}\n", "t.arff") == read(
        header + "2.5,'a b',p\n0,z,p\n0,?,q\n", "t.arff"
    )


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,c", r"t.arff:6: k holds c, which is not among"),
        ("one,a", "t.arff:6: x holds one"),
        ("1,a,a", "t.arff:6:1: this row has 3"),
        ("1,'a", "t.arff:6:1: a quote"),
        ("{5 a}", "t.arff:6:1"),
    ],
)
def test_a_bad_arff_row_names_its_line(read, row, message):
    with pytest.raises(RelearnError, match=message):
        read(f"@relation r\n@attribute x real\n@attribute k {{a,b}}\n@data\n1,a\n{row}\n", "t.arff")


def test_c45_names_and_data(read):
    Path("t.names").write_text(
        "| a comment\n>50K, <=50K.\nage: continuous.\nid: label.\nwork: Self-emp,\n  a\\, b, 1.5.  | more\n"
    )
    found = read("39, k1, Self-emp, <=50K.|note\n\n?, k2, a\\, b, >50K\n7,k3,1.5,>50K\n", "t.data")
    assert found == {
        "age": ["39", "", "7"],
        "id": ["k1", "k2", "k3"],
        "work": ["Self-emp", "a, b", "1.5"],
        "class": ["<=50K", ">50K", ">50K"],
    }
    assert cells("t.names") == cells("t") == cells(".") == found
    assert relearn.load("t.data").ignored == {"id"}


def test_a_data_file_beside_prose_is_delimited_text(read):
    Path("t.names").write_text(
        "1. Title: Some plants\n\n2. Sources: a field guide. It has 2 rows.\n"
    )
    assert read("5.1,a\n4.9,b\n", "t.data") == {"c1": ["5.1", "4.9"], "c2": ["a", "b"]}


def test_identifier_columns_are_left_out_and_named():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "n": np.arange(200) + 500,
            "name": [f"p{n % 190}" for n in range(200)],
            "AccountNo": random.permutation(10**6)[:200],
            "income": random.permutation(10**6)[:200],
            "x": random.random(200),
        }
    )
    learner = relearn.Tree().fit(frame, np.arange(200) > 100)
    assert [column.name for column in learner.model_.schema.columns] == ["income", "x"]
    assert "n, name, AccountNo" in learner.run_.warnings[0]
    assert relearn.Tree(identifiers=True).fit(frame, np.arange(200) > 100).model_.size.rules == 2


def test_frames_of_every_usual_type():
    frame = pd.DataFrame(
        {
            "nullable": pd.array([1, None], "Int64"),
            "flag": [True, False],
            "category": pd.Categorical([3, None]),
            "zoned": pd.to_datetime(["2020-01-01 01:00+01:00", None]),
            "day": [datetime.date(2020, 5, 1), None],
            "span": pd.to_timedelta([36, None], "h"),
            "mixed": ["a", 2],
            "written": ["1.5", "?"],
        }
    )
    table = relearn.Tree().as_task(frame).table
    assert [
        [cell_text(c, x) for c, x in zip(table.columns, row, strict=True)]
        for row in table.values.tolist()
    ] == [
        ["1", "true", "3", "2020-01-01", "2020-05-01", "1.5", "a", "1.5"],
        ["", "false", "", "", "", "", "2", ""],
    ]


@pytest.mark.parametrize(
    ("training", "new"),
    [
        ("x;y\n" + "4.500,50;hi\n20,25;lo\n" * 3, "x;z\n4.500;a\n"),
        ("x,y\n" + "NA,hi\nEU,lo\nAS,lo\n" * 3, "x,z\nNA,a\n"),
        ("x,y\n" + "1.10,hi\n1.1,lo\nbeta,lo\n" * 3, "x,z\n1.10,a\n"),
        ("x,y\n" + "none,hi\n1,lo\nmany,lo\n" * 3, "x,z\nnone,a\n"),
        ("warm,wet,hi\ncold,wet,lo\ncold,dry,lo\n" * 3, "warm,dry\n"),
    ],
)
def test_one_new_row_is_read_as_the_training_rows_were(read, training, new):
    target = [*read(training)][-1]
    learner = relearn.Tree().fit(relearn.load("t.csv", target=target))
    Path("new.csv").write_text(new)
    assert learner.predict(relearn.load("new.csv", for_model=learner)).tolist() == ["hi"]


def test_strings_in_a_frame_mean_the_same_in_any_batch():
    frame = pd.DataFrame({"code": ["250.10", "250.1", "V10", "V10"] * 4})
    learner = relearn.Tree().fit(frame, frame["code"].to_numpy() == "250.10")
    assert learner.predict(frame[:2]).tolist() == [True, False]


def test_a_masked_cell_is_missing_and_a_column_of_lists_can_be_left_out(tmp_path):
    X = np.ma.masked_equal([[-999.0], [1.0]] * 5, -999)
    assert "c1 is missing" in str(relearn.Tree().fit(X, [0, 1] * 5))
    pd.DataFrame({"tags": [["a"], []] * 4, "y": [0, 1] * 4}).to_parquet(tmp_path / "t.parquet")
    assert (
        relearn.Tree()
        .fit(relearn.load(tmp_path / "t.parquet", target="y", ignore="tags"))
        .model_.size.rules
        == 1
    )
    with pytest.raises(RelearnError, match="tags holds lists"):
        relearn.Tree().fit(relearn.load(tmp_path / "t.parquet", target="y"))


def test_a_target_whose_square_would_overflow_is_refused():
    with pytest.raises(RelearnError, match=r"y reaches 3e\+200"):
        relearn.Mlp().fit([[1], [2], [3]], [1e200, 2e200, 3e200])
