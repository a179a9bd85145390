"""Files as people save them, and new files that are saved in another way than those learned from."""

import sqlite3
from contextlib import closing
from pathlib import Path
from unicodedata import normalize

import pandas as pd
import pytest

import relearn
from benchmarks.exports import rows_agree
from benchmarks.shop import shop
from relearn.data.frames import ManyTexts
from relearn.errors import RelearnError
from relearn.formats import delimited
from tests.formats.test_tables import CLEAN, cells

ACCENTS = "goût,y\n" + "café,sí\nthé,no\nthé,no\n" * 4
TRUTHS = "x,y\n" + "true,true\nfalse,false\nfalse,false\n" * 4
NUMBERS = "x,y\n" + "0.125,low\n500.5,high\n" * 4
PEOPLE = ["ann", "bob", "zoë", "dan"]
GRAPH = "".join(f"{a}\tknows\t{b}\n" for a in PEOPLE for b in PEOPLE if a < b or a == "zoë")
LAYOUTS = {
    "aleph": {"t.b": ":- modeh(1,t(+a)).\nknows(ann,zoë).\n", "t.f": "t(zoë).\n", "t.n": "t(b).\n"},
    "popper": {"bk.pl": "knows(ann,zoë).\n", "exs.pl": "pos(t(zoë)).\nneg(t(b)).\n"},
    "graph": {"train.txt": GRAPH, "test.txt": "bob\tknows\tann\n"},
    "boostsrl": {
        "t_facts.txt": "knows(Émile,zoë).\n",
        "t_pos.txt": "t(zoë).\n",
        "t_neg.txt": "t(b).\n",
    },
    "arff": {"t.arff": "@relation r\n@attribute x real\n@attribute y {zoë,b}\n@data\n1,zoë\n2,b\n"},
    "c4.5": {"t.names": "zoë, b.\nx: continuous.\n", "t.data": "1,zoë\n2,b\n"},
    "csv": {"t.csv": "x,y\n1,zoë\n2,b\n"},
}
WAYS = {
    "utf-16": lambda name, text: {name: text.replace("\n", "\r\n").encode("utf-16")},
    "a mark": lambda name, text: {name: text.replace("\n", "\r\n").encode("utf-8-sig")},
    "windows-1252": lambda name, text: {name: text.encode("windows-1252")},
    "capitals": lambda name, text: {name.upper(): text.encode()},
    "spaces": lambda name, text: {name: (" " + text.replace("\n", " \n\n")).rstrip().encode()},
    "from a mac": lambda name, text: {name: text.encode(), f"._{name}": b"\0\5\26\7\0\2 Mac OS X"},
}


@pytest.fixture(autouse=True)
def _in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def decomposed(text):
    return normalize("NFD", text)


def written(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def contents(folder):
    task = relearn.load(folder)
    if isinstance(task, relearn.TableTask):
        return cells(folder)
    examples = [
        (e.terms(task.program.symbols), e.positive.tolist()) for e in task.labelled.values()
    ]
    return [*task.program.definitions], [*relearn.query(task, "knows(A,B)")], examples


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_folder_reads_the_same_however_it_was_saved(layout, way):
    clean, other = Path("clean"), Path("my [é] task")
    clean.mkdir(), other.mkdir()
    for name, text in LAYOUTS[layout].items():
        written(clean / name, text)
        for saved, data in WAYS[way](name, text).items():
            (other / saved).write_bytes(data)
    assert contents(other) == contents(clean)
    assert "zoë" in str(contents(clean))


def test_both_forms_of_an_accent_are_one_value_one_node_and_one_symbol():
    table = written("t.csv", ACCENTS + decomposed("café,sí\n"))
    assert [c.levels for c in relearn.load(table).table.columns] == [("café", "thé"), ("no", "sí")]
    graph = relearn.load(written("g.triples", GRAPH + decomposed("zoë\tknows\teve\n")))
    assert len([*relearn.query(graph, "knows(zoë,A)")]) == 5
    assert cells(written("s.seq", decomposed("+ éa\n- aé\n+ é\n")))["sequence"] == ["éa", "aé", "é"]


@pytest.mark.parametrize(
    ("training", "new"),
    [
        (ACCENTS, decomposed("GOÛT;Y\ncafé;sí\nTHÉ;No\n")),
        (decomposed(ACCENTS), "goût,y\ncafé,sí\nthé,no\n"),
        ("x,y\n" + "New York,a\nNew  York,a\nRome,b\n" * 4, "x,y\nnew   york,a\nRome,b\n"),
        ("x,y\n" + "5%,a\n70%,b\n" * 4, "x,y\n0.5,a\n80,b\n"),
        (TRUTHS, "x,y\nYes,Yes\nNo,No\n"),
        (TRUTHS, "x,y\n1,1\n0,0\n"),
        (TRUTHS.replace("true", "yes").replace("false", "no"), "x,y\nY,Y\nN,N\n"),
        (NUMBERS, "Title\n\ny;x\nlow;1,25\nhigh;1.400,5\n"),
        ("x,y\n" + "007,a\n010,b\n123,b\n" * 4, "x,y\n7,a\n10,b\n"),
        ("x,y\n" + "2024-02-01,a\n2024-11-20,b\n" * 4, "x;y\n01.02.2024;a\n02.12.2024;b\n"),
    ],
)
def test_a_file_to_test_on_may_be_saved_in_another_way(training, new):
    learner = relearn.Tree().fit(relearn.load(written("t.csv", training), target="y"))
    task = relearn.load(written("new.csv", new), for_model=learner)
    assert (learner.score(task), len(set(learner.predict(task)))) == (1, 2)


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ("x;y\n1,250;low\n500,500;high\n", "new.csv:2: x holds 1,250, whose mark"),
        ("x,y\n0,low\n12.5%,low\n", "new.csv:3: x holds 12.5%, but its other numbers had no %"),
    ],
)
def test_new_numbers_that_could_be_on_another_scale_are_refused(new, message):
    learner = relearn.Tree().fit(relearn.load(written("t.csv", NUMBERS), target="y"))
    with pytest.raises(RelearnError, match=message):
        learner.predict(relearn.load(written("new.csv", new), for_model=learner))


@pytest.mark.parametrize("block", [60, 1 << 20])
def test_files_that_were_joined_end_to_end_have_one_header(monkeypatch, block):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", block)
    once = cells(written("once.csv", CLEAN))
    joined = cells(written("t.csv", CLEAN + "\ufeff" + CLEAN + CLEAN), target="left")
    assert joined == {name: column * 3 for name, column in once.items()}


@pytest.mark.parametrize("text", ["0,1\n0,1\n1,1\n", "a,b\na,b\nb,b\n", "a\na\nb\n"])
def test_a_row_that_only_looks_like_the_header_is_kept(text):
    assert len(relearn.load(written("t.csv", text), target=text[0]).table) == 2


def test_a_file_under_the_wrong_ending_is_told_so():
    pd.DataFrame({"x": [1, 2]}).to_excel("t.xlsx")
    with pytest.raises(RelearnError, match=r"is not text\s+If it is a workbook"):
        relearn.load(Path("t.xlsx").rename("t.csv"))
    with pytest.raises(RelearnError, match=r"end its name in \.csv"):
        relearn.load(written("t.xls", CLEAN))


def saved_shop(folder, customer=str, buyer=str):
    frames = shop(150)
    frames["customers"]["id"] = frames["customers"]["id"].map(customer)
    frames["orders"]["customer_id"] = frames["orders"]["customer_id"].map(buyer)
    Path(folder).mkdir()
    for name, frame in frames.items():
        frame.to_csv(f"{folder}/{name}.csv", index=False)
    return folder


def test_a_compressed_table_in_a_folder_is_not_passed_over():
    Path(saved_shop("shop"), "products.csv").rename("shop/products.csv.gz")
    with pytest.raises(RelearnError, match=r"products\.csv\.gz is compressed"):
        relearn.load("shop", target="churned")


def test_keys_that_are_spelt_in_two_ways_do_not_silently_lose_their_rows():
    padded, named = "{:03}".format, "C{}".format
    learner = relearn.Rules().fit(relearn.load(saved_shop("a", padded, padded), target="churned"))
    stripped = saved_shop("b", str, padded)
    for_learning = relearn.load(stripped, target="churned")
    with pytest.raises(RelearnError, match="the key 1 in id is spelt 001 in customer_id"):
        learner.predict(relearn.load(stripped, for_model=learner))
    with pytest.raises(RelearnError, match=r"the key 0*1 in \w+ is spelt 0*1"):
        relearn.Rules().fit(for_learning)
    typed = saved_shop("c", named, lambda n: named(n) if n % 3 else f"c{n}")
    with pytest.raises(RelearnError, match=r"(?i)the key (c\d+) in \w+ is spelt \1"):
        relearn.Rules().fit(relearn.load(typed, target="churned"))


def test_sql_knows_the_same_other_spellings(judge):
    X = pd.DataFrame({"drink": ["café", "thé"] * 20, "hot": ["true"] * 20 + ["false"] * 20})
    learner = relearn.Tree().fit(X, X["drink"] + X["hot"])
    new = pd.DataFrame({"drink": [*map(decomposed, ["café", "thé"] * 2)], "hot": [*"Yyn", "No"]})
    assert len(set(predicted := learner.predict(new))) == 4
    assert rows_agree(judge, learner, new, predicted)


def test_a_decomposed_accent_is_part_of_a_name():
    task = relearn.load(text=decomposed("né(zoë)."))
    assert [*relearn.query(task, decomposed("né(Élève)"))] == [(decomposed("zoë"),)]


def test_shares_are_not_taken_for_percentages():
    signed = written("t.csv", "x,y\n" + "5%,a\n70%,b\n" * 4)
    relearn.Tree().fit(relearn.load(signed, target="y")).save("m.json")
    learner, shares = relearn.load_model("m.json"), written("u.csv", "x,y\n0.05,a\n0.7,b\n")
    message = "u.csv:3: x holds 0.7, but its other numbers had a %"
    with pytest.raises(RelearnError, match=message):
        learner.predict(relearn.load(shares, for_model=learner))
    with pytest.raises(RelearnError, match=message):
        relearn.load(signed, shares, target="y")


def test_sql_takes_several_spaces_for_one(judge):
    X = pd.DataFrame({"town": ["New York", "Rome", "Oslo", "a b", "a  b"] * 8}, dtype="category")
    learner = relearn.Tree().fit(X, [*"pqrst"] * 8)
    new = pd.DataFrame({"town": ["new   york", "New\N{NO-BREAK SPACE}York", "Rome", "a b", "a  b"]})
    assert (predicted := learner.predict(new)).tolist() == [*"ppqst"]
    assert rows_agree(judge, learner, new, predicted)


def test_very_many_keys_are_checked_for_their_letter_case_too(monkeypatch):
    monkeypatch.setattr("relearn.data.frames.MANY", 100)
    monkeypatch.setattr("relearn.data.frames._GLANCE", 20)
    typed = saved_shop("c", "C{}".format, lambda n: f"C{n}" if n % 3 else f"c{n}")
    task = relearn.load(typed, target="churned")
    assert isinstance(task.table.columns[task.table.find("id")].levels, ManyTexts)
    with pytest.raises(RelearnError, match=r"(?i)the key (c\d+) in \w+ is spelt \1"):
        relearn.Rules().fit(task)


@pytest.mark.parametrize("name", ["t.csv", "t.pl", "t.arff"])
def test_text_in_another_encoding_is_refused_and_not_garbled(name):
    Path(name).write_bytes("x,y\n赤、,a\n青。,b\n".encode("shift-jis"))
    with pytest.raises(RelearnError, match=f"{name} is not text in UTF-8"):
        relearn.load(name)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["25.03.2024", "01.02.2024", "03/26/2024"], "t.csv:4: x holds 03/26/2024, whose day and"),
        (["2024-03-09", "28/01/2024", "01/18/2024"], "not in the order of 28/01/2024"),
        (["26/03/97", "13/03/59"], "t.csv:3: x holds 13/03/59, whose century is unclear"),
        (["3-Mar-97", "3-Mar-45"], "3-Mar-45, whose century"),
        (["75%", "0", "0.75"], "t.csv:4: x holds 0.75, whose unit is not that of 75%"),
        (["$100", "0.5", "€92"], "€92, whose unit"),
    ],
)
def test_cells_that_contradict_each_other_are_refused(cells, message):
    rows = (f"{cell},{'ab'[n % 2]}\n" for n, cell in enumerate(cells * 4))
    with pytest.raises(RelearnError, match=message):
        relearn.Tree().fit(relearn.load(written("t.csv", "x,y\n" + "".join(rows)), target="y"))


@pytest.mark.parametrize(
    ("training", "new", "message"),
    [
        ("x,y\n" + "5%,a\n70%,b\n" * 4, "x\n90%\n0.9\n", "whose unit"),
        ("x;y\n" + "1.112,2;a\n2.198,56;b\n" * 4, "x,k\n2.500,1\n1.250,1\n", "whose mark"),
        ("x,y\n" + "13/01/2024,a\n13/05/2024,b\n" * 4, "x\n14/01/2024\n01/15/2024\n", "order"),
    ],
)
def test_a_model_does_not_settle_what_new_cells_leave_in_doubt(training, new, message):
    learner = relearn.Tree().fit(relearn.load(written("t.csv", training), target="y"))
    with pytest.raises(RelearnError, match=message):
        learner.predict(relearn.load(written("new.csv", new), for_model=learner))


def test_two_digits_of_a_year_do_not_go_by_the_clock():
    table = relearn.load(written("t.csv", "x,y\n13/01/69,a\n13/01/39,b\n")).table
    days = (pd.to_datetime(["1969-01-13", "2039-01-13"]) - pd.Timestamp("1970")).days
    assert table.values[:, 0].tolist() == days.tolist()


@pytest.mark.parametrize(
    ("spelt", "message"),
    [
        (lambda n, t: f"{t:%m/%d/%Y}" if n % 9 else f"{t:%d.%m.%Y}", "not in the order"),
        (lambda _, t: f"{t:%Y%m%d%H%M%S}", "looks like a time"),
        (lambda _, t: f"{t:%d%m%Y}", "looks like a time"),
        (lambda _, t: f"{t:%d}. März {t:%Y}", "looks like a time"),
    ],
)
def test_times_that_are_not_read_do_not_let_the_future_in(spelt, message):
    orders = pd.read_csv(f"{saved_shop('shop')}/orders.csv", parse_dates=["placed"])
    orders["placed"] = [spelt(*each) for each in enumerate(orders["placed"])]
    orders.to_csv("shop/orders.csv", index=False)
    with pytest.raises(RelearnError, match=message):
        relearn.Rules().fit(relearn.load("shop", target="churned"))


def test_strings_read_alike_from_text_parquet_and_a_database():
    frame = pd.DataFrame({"c": ["Blue ", "blue", "blue", "red"] * 5, "y": [*"YyyN"] * 5})
    frame.to_csv("t.csv", index=False)
    frame.to_parquet("t.parquet")
    with closing(sqlite3.connect("t.sqlite")) as database:
        frame.to_sql("t", database, index=False)
    tasks = (relearn.load(f"t.{end}", target="y") for end in ("csv", "parquet", "sqlite"))
    [text] = {str(relearn.Tree().fit(task)) for task in tasks}
    assert text.startswith("c = blue *: y (15)\nc = red: N (5)")


def test_a_total_and_an_average_are_both_skipped():
    text = "Pupil,Score\nAnn,60\nMax,40\nTotal,100\nAverage,50\n"
    assert relearn.load(written("t.csv", text)).table.values[:, 1].tolist() == [60, 40]


def test_a_region_called_na_is_no_gap_where_gaps_are_empty():
    table = relearn.load(written("t.csv", "region,y\nNA,a\nEU,b\nAPAC,a\n,b\n")).table
    assert table.columns[0].levels == ("APAC", "EU", "NA")


def test_a_recoded_column_brings_a_warning():
    learner = relearn.Tree().fit(pd.DataFrame({"c": ["red", "blue"] * 5}), ["a", "b"] * 5)
    [warning] = learner.predictions(pd.DataFrame({"c": [None, "R", "B", "R"]})).warnings
    assert "a c that training never saw, such as R" in warning
    assert not learner.predictions(pd.DataFrame({"c": [None, None, "R", "red"]})).warnings


def test_sql_knows_accents_in_the_usual_cases(judge):
    learner = relearn.Tree().fit(pd.DataFrame({"s": ["Été", "hiver"] * 5}), ["a", "b"] * 5)
    new = pd.DataFrame({"s": ["été", "ÉTÉ", "Été", "hiver"]})
    assert rows_agree(judge, learner, new, [*"aaab"])


def test_a_named_column_of_booleans_is_predicted_as_booleans():
    frame = pd.DataFrame({"x": [0.5, 9.5] * 5, "t": [False, True] * 5})
    learner = relearn.Tree().fit(frame, "t")
    assert learner.predict(frame).tolist() == frame["t"].tolist()
    assert learner.score(frame, "t") == 1


def test_a_capitalised_name_in_a_fact_brings_one_warning():
    [warning] = relearn.load(text="parent(Tom,bob). parent(Ann,bob). len([],Zero).").warnings
    assert "Tom is a variable" in warning
    assert not relearn.load(text="same(Term,Term). first([Head|Tail],Head). any(X,a).").warnings
