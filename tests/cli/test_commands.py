import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from relearn.cli.commands import main
from tests.tasks import facts, things


def run(line, *more, status=0):
    result = CliRunner().invoke(main, [*line.split(), *more], catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


@pytest.fixture
def model(files):
    files(
        bk_pl="parent(a,b). parent(a,c). female(b).",
        test_pl="pos(daughter(b,a)). neg(daughter(c,a)). pos(daughter(c,b)).",
        ask_pl="daughter(c,a). daughter(b,a). daughter('x,\"y',a).",
    )
    run("learn kb/daughter.pl -o model.json")


def test_learn_prints_rules_with_coverage_and_says_what_it_read():
    result = run("learn kb/daughter.pl")
    assert "daughter(A,B) :- female(A), parent(B,A).  % 4 positive, 0 negative\n" in result.stdout
    assert "Read 1 file: 4 positive and 7 negative examples of daughter/2" in result.stderr


def test_learn_json_has_the_documented_keys():
    found = json.loads(run("learn kb/family.pl --json -l foil -s foil.beam=2 --seed 1 -j 2").stdout)
    assert [found[key] for key in ("learner", "stop", "rules", "literals")] == [
        "foil",
        "complete",
        2,
        5,
    ]
    assert (found["train"]["accuracy"], set(found["seconds"])) == (1, {"load", "learn"})


def test_test_scores_only_the_examples_given(model):
    found = json.loads(run("test model.json bk.pl test.pl --json").stdout)
    assert found["confusion"] == {"tp": 1, "fn": 1, "fp": 0, "tn": 1}
    assert (found["examples"], found["balanced_accuracy"], found["auc"]) == (3, 0.75, 0.75)
    assert "Positive but not covered: daughter(c,b)." in run("test model.json bk.pl test.pl").stdout


def test_predict_answers_plain_facts_in_order(model):
    run("predict model.json bk.pl ask.pl -o out.csv")
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [(row["example"], row["prediction"]) for row in rows] == [
        ("daughter(c,a)", "false"),
        ("daughter(b,a)", "true"),
        ("daughter('x,\"y',a)", "false"),
    ]
    assert float(rows[1]["p_true"]) == pytest.approx(5 / 6) == 1 - float(rows[1]["p_false"])
    assert run("predict model.json bk.pl ask.pl").stdout == Path("out.csv").read_text()


def test_predict_names_the_class_where_a_question_leaves_it_open(files):
    text, rows = things(40)
    labels = [(o, {"red": "hot", "blue": "'=cold'"}.get(row[0], "mild")) for o, row in rows.items()]
    files(
        train_pl=text + facts("kind", labels),
        new_pl="colour(x,blue). colour(y,red). kind(y,_). kind(x,K).",
    )
    run("learn train.pl -t kind/2 -o model.json")
    found = list(csv.DictReader(run("predict model.json new.pl").stdout.splitlines()))
    assert [(row["example"], row["prediction"]) for row in found] == [
        ("kind(y,_)", "hot"),
        ("kind(x,_)", "'=cold"),
    ]
    assert float(found[0]["p_hot"]) > 0.8 > float(found[0]["p_mild"]) > 0


def test_show_in_each_form(model):
    assert run("show model.json").stdout.startswith("daughter(A,B) :- ")
    assert run("show model.json --as prolog").stdout.startswith("daughter(A,B) :- ")
    assert run("show model.json --as json").stdout == Path("model.json").read_text()


def test_query_prints_answers_or_their_number():
    assert run("query kb/daughter.pl -g", "parent(X, ida)").stdout == "X = nora\nX = omar\n"
    assert run("query kb/daughter.pl --count -g", "parent(_, X).").stdout == "6\n"
    assert run("query kb/daughter.pl -g", "?- male(ida)").stdout == "false\n"
    found = json.loads(run("query kb/member.pl --json -g", "tail([a,'B'], T)").stdout)
    assert found == {"count": 1, "answers": [{"T": "['B']"}]}


def test_describe_and_learners():
    assert ":- modeb(*, roof(+car,#roof))." in run("describe kb/trains.pl").stdout
    assert json.loads(run("describe kb/trains.pl --json").stdout)["positives"] == 10
    assert "beam=4" in run("learners").stdout
    assert (
        json.loads(run("learners foil --json").stdout)["foil"]["settings"]["beam"]["default"] == 4
    )


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("learn kb/train.pl", 1, "Did you mean kb/trains.pl?"),
        ("learn bk.pl", 1, "there are no examples"),
        ("learn bk.pl test.pl -o test.pl", 1, "one of the inputs"),
        ("learn bk.pl test.pl -o no/model.json", 1, "cannot write"),
        ("learn bk.pl test.pl --ignore femal", 1, "Did you mean female/1?"),
        ("learn bk.pl -s baem=2", 2, "Did you mean beam?"),
        ("learn bk.pl -s beam", 2, "NAME=VALUE"),
        ("learn bk.pl -s prune=2", 2, "true or false"),
        ("learn bk.pl -j 0", 2, "at least 1"),
        ("learn bk.pl -l fiol", 2, "Did you mean foil?"),
        ("learn", 2, "Missing argument"),
        ("test bk.pl test.pl", 1, "not a relearn model"),
        ("test model.json test.pl", 1, "the sources do not define"),
        ("test model.json bk.pl", 1, "no examples of daughter/2"),
        ("predict model.json bk.pl ask.pl -o model.json", 1, "one of the inputs"),
        ("query bk.pl -g parnet(X,Y)", 1, "Did you mean parent/2?"),
        ("query bk.pl -g parent(X", 1, "goal:1:9: syntax error"),
        ("query bk.pl -g between(1,inf,X),X<0 --max-steps 99", 1, "within 99 steps"),
    ],
)
def test_failures_have_a_status_and_a_remedy(model, line, status, message):
    result = run(line, status=status)
    assert message in result.stderr
    assert not result.stdout


def test_nothing_is_learned_from_a_file_with_errors(files):
    files(bad_pl="pos(t(a)).\nq(a b).\nneg(t(b)).\nq(.")
    result = run("learn bad.pl -o model.json", status=1)
    assert "bad.pl:2:5" in result.stderr and "bad.pl:4:3" in result.stderr
    assert not Path("model.json").exists()


def python(script, **environment):
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, env=os.environ | environment
    )
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize("arguments", [["--help"], ["learn", "--help"], ["learners"]])
def test_help_imports_nothing_heavy(arguments):
    script = f"""import sys; from relearn.cli.commands import main
main({arguments}, standalone_mode=False)
print(sorted({{"numpy", "numba", "lark", "rich", "bs4", "pyarrow", "scipy"}} & set(sys.modules)))"""
    assert python(script).stdout.endswith("[]\n")


def test_it_runs_where_no_cache_can_be_written_and_says_that_it_compiles():
    script = """from numba.core import caching
def refuse(self): raise PermissionError
caching._CacheLocator.ensure_cache_path = refuse
from relearn.cli.commands import main
main(["learn", "kb/daughter.pl"])"""
    done = python(script, NUMBA_BOUNDSCHECK="1")
    assert done.stderr.count("Compiling") == 1
    assert done.stdout.startswith("daughter(A,B) :- ")


def test_compiling_ahead_runs_through():
    assert run("compile").stdout.startswith("Ready")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("learning-", "plain,learning-curve"),
        ("learn kb/tr", "file,kb/tr"),
        ("cv a.csv -l fo", "plain,foil\nplain,forest"),
        ("learn a.pl -l foil -s be", "plain,beam="),
    ],
)
def test_tab_completes_commands_files_learners_and_settings(typed, offered):
    words = {"COMP_WORDS": f"relearn {typed}", "COMP_CWORD": str(len(typed.split()))}
    asked = words | {"_RELEARN_COMPLETE": "bash_complete"}
    assert CliRunner().invoke(main, prog_name="relearn", env=asked).stdout.strip() == offered
    assert "_RELEARN_COMPLETE" in run("completion zsh").stdout
    assert "version 0." in run("--version").stdout


def test_a_model_saved_as_prolog_is_prolog_and_opens_again(files):
    assert run("learn kb/trains.pl -o theory.pl").exit_code == 0
    assert json.loads(run("test theory.pl kb/trains.pl --json").stdout)["accuracy"] == 1


def test_the_rows_of_a_test_can_be_weighted(files):
    files(t_csv="x,w,y\na,1,p\nb,1,q\na,1,p\nb,1,q\n", new_csv="x,w,y\na,3,p\na,1,q\n")
    assert run("learn t.csv -t y --weight w -l bayes -o m.json").exit_code == 0
    assert json.loads(run("test m.json new.csv --weight w --json").stdout)["accuracy"] == 0.75
