import os
import random
import re
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

import relearn
from relearn.cli.commands import main
from relearn.shell import loop
from relearn.shell.prompt import Completions
from relearn.shell.session import Session
from tests.tasks import clauses, examples, things, trains

ROOT = Path(__file__).parents[2]


def script(*lines, options="kb/daughter.pl"):
    return CliRunner().invoke(main, ["shell", *options.split()], input="\n".join(lines))


def session_after(*lines):
    session = Session()
    assert all(loop.execute(session, line) for line in lines)
    return session


def test_the_tutorial_prints_what_it_shows(files):
    page = (ROOT / "docs/tutorial-relations.md").read_text(encoding="utf-8")
    text = "".join(re.findall(r"```shell-session\n(.*?)```", page, re.DOTALL))
    steps = re.findall(r"^relearn> (.*(?:\n     \.\.\. .*)*)\n((?:(?!relearn> ).*\n)*)", text, re.M)
    result = script(*(line.replace("     ... ", "") for line, _ in steps), options="")
    untimed = [re.sub(r"in [\d.]+ s", "", x) for x in (result.stdout, "".join(s for _, s in steps))]
    assert (result.exit_code, untimed[0]) == (0, untimed[1])
    assert relearn.load_model("trains.pl").score(relearn.load("kb/trains.pl")) == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rulez", "Did you mean rules"),
        ("drop 1 7", "no rule 7"),
        ("add daughter(A,B) :- parnt(B,A)", "Did you mean parent/2"),
        ("add daughter(A) :- female(A)", "cannot be part of the model"),
        ("add female(tom)", "cannot be part of the model"),
        ("edit 1 daughter(A,B) :- female(A) parent(B,A)", "syntax error"),
        ("set beem=2", "beam"),
        ("set beam=0", "beam cannot be 0"),
        ("learn nothing", "no learner called nothing"),
        ("load absent.pl", "absent.pl"),
        ("load kb/trains.pl --nope", "--nope"),
        ("ban femal", "Did you mean female"),
        ("save no/such/folder.json", "cannot write"),
        ("why daughter(a)", "not an example"),
        ("?- nowhere(X).", "nowhere/1"),
        ('test "open', "cannot read"),
    ],
)
def test_an_error_names_its_cause_and_loses_nothing(capsys, line, message):
    session = session_after("load kb/daughter.pl", "learn")
    before = session.state, len(session.past), dict(session.assignments)
    assert not loop.execute(session, line)
    assert message in capsys.readouterr().err
    assert (session.state, len(session.past), session.assignments) == before


def test_a_script_stops_at_an_error_and_says_if_edits_are_unsaved(files):
    result = script("learn", "drop 9", "save out.json")
    assert (result.exit_code, Path("out.json").exists()) == (1, False)
    assert "not saved" in script("learn", "drop 1").stderr
    assert "not saved" not in script("learn", "drop 1", "save out.json").stderr


def test_an_input_is_never_saved_over(files):
    (path,) = files(task_pl="p(a). pos(f(a)). neg(f(b)).")
    assert "one of the inputs" in script("learn", "save task.pl", options="task.pl").stderr
    assert path.read_text().startswith("p(a).")


def test_a_query_sees_the_model_and_a_clause_may_take_several_lines():
    result = script(
        "add daughter(A,B) :-", "   female(A), % note (", "   parent(B,A).", "?-daughter(X,_), !."
    )
    assert result.stdout.count("X = ") == 1
    assert "Right on 11 (+4) of 11." in result.stdout


def test_learning_goes_round_a_kept_clause_and_a_banned_predicate(files):
    text, rows = things(150)
    twin = "".join(f"ball({o}).\n" for o in rows if rows[o][1] == "round")
    files(
        task_pl=text
        + twin
        + examples("f", rows, lambda o: rows[o][0] == "red" or rows[o][1] == "round")
    )
    mine = "f(A) :- colour(A,red), weight(A,_)."
    session = session_after("load task.pl", f"add {mine}", "keep 1", "ban ball", "learn")
    assert clauses(session.state.fitted) == [mine, "f(A) :- shape(A,round)."]
    assert session.has_unsaved_edits


def test_a_table_is_edited_kept_and_saved(files, capsys):
    mine = "if outlook = overcast then yes"
    load = "load kb/tennis.csv -t play"
    session_after(load, "learn tree", "errors", "why 3", f"add {mine}", "rules")
    session = session_after(
        load,
        "learn",
        f"add {mine}",
        "move 3 1",
        "keep 1",
        "ban wind",
        "learn",
        "covers 1",
        "whynot 6",
        "refine 1",
        "cv 2",
        "save t.json",
    )
    text = str(relearn.load_model("t.json"))
    assert text.startswith(f"{mine} (4)")
    assert "wind" not in text
    assert not session.has_unsaved_edits


def test_a_model_with_no_rules_can_still_be_questioned(capsys):
    session = session_after("load kb/tennis.csv -t play", "learn bayes", "why 6", "errors", "test")
    assert "no, predicted yes (1): 6" in capsys.readouterr().out
    assert not loop.execute(session, "rules")


@pytest.mark.parametrize(
    ("source", "typed", "offered"),
    [
        ("kb/daughter.pl", "wh", ["why", "whynot"]),
        ("kb/daughter.pl", "try daughter(A,B) :- male(A),fe", ["female"]),
        ("kb/tennis.csv -t play", "add if o", ["outlook", "overcast"]),
        ("kb/tennis.csv -t play", "set exa", ["exact="]),
    ],
)
def test_completion(source, typed, offered):
    found = Completions(session_after(f"load {source}")).get_completions(
        Document(typed), CompleteEvent()
    )
    assert [completion.text for completion in found] == offered


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_whole_session_on_a_terminal(files, tmp_path):
    import pexpect

    text, cars = trains(300, **dict.fromkeys("abcdefgh", 0.5))
    draw = random.Random(0)
    files(
        hard_pl=text + examples("f", cars, lambda t: ("a" in cars[t][0]) != (draw.random() < 0.2))
    )
    environment = os.environ | {
        "XDG_CONFIG_HOME": str(tmp_path),
        "PYTHONPATH": str(ROOT),
        "TERM": "xterm",
        "PROMPT_TOOLKIT_NO_CPR": "1",
    }

    def start(*arguments):
        child = pexpect.spawn(
            sys.executable,
            ["-m", "relearn", "shell", *arguments],
            env=environment,
            encoding="utf-8",
            timeout=120,
            dimensions=(50, 200),
        )
        child.expect_exact("relearn>")
        return child

    def say(keys, *answers, prompt="relearn>"):
        child.send(keys)
        for answer in (*answers, prompt):
            child.expect_exact(answer)

    child = start("kb/daughter.pl")
    say("lea\t", prompt="rn")
    say("\r", "right on 11 of 11")
    say("whynot daughter(ben,nora)\r", "female(ben)  % fails")
    say("edit 1\r", prompt="parent")
    say("\x15edit 1 daughter(A,B) :-\r", prompt="...")
    say("female(A).\r", "Right on", "(-")
    say("undo\r", "Right on 11 (+")
    say("drop 1\r", "Right on 7 (-4)")
    say("\x04", prompt="[y/N]")
    say("n\r")
    say("undo\r", "Right on 11 (+4)")
    say("load hard.pl\r", "Read 1 file")
    say("set exact=true cost=size+errors max_vars=9\r", "exact=true cost")
    say("learn\r", prompt="Ctrl-C keeps the best so far")
    child.sendintr()
    say("", "nterrupted")
    say("?- between(1,inf,X), X < 0 ; true\x03")
    say("undo\r", "Undone")
    say("undo\r", "Undone")
    say("save model.json\r", "Wrote model.json")
    say("quit\r", prompt="quit")
    child.expect(pexpect.EOF)
    assert child.wait() == 0

    child = start("kb/daughter.pl", "--model", "model.json")
    say("\x1b[A\x1b[A", prompt="model")
    say("\x03")
    say("rules\r", "daughter(A,B) :- female(A), parent(B,A).")
    child.close()


def test_a_kept_rule_keeps_its_feature_though_the_next_fit_lacks_it():
    session = session_after("load kb/trains.pl", "learn rules", "keep 1")
    rule = session.state.kept[0]
    assert loop.execute(session, "ban roof") and loop.execute(session, "learn rules")
    theory = session.state.theory
    assert "roof" in rule and theory.text(theory.rules[0]) == rule
