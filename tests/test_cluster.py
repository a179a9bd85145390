"""A real Dask scheduler and two worker processes, on loopback, give what local threads do."""

import os
import pickle
import signal
import socket
import time

import numpy as np
import pytest
from click.testing import CliRunner
from distributed import Client, LocalCluster

import relearn
from relearn import cluster as own
from relearn.cli.commands import main
from relearn.control import Stopped, Watch
from relearn.logic.reader import read_term
from tests.databases import tangled
from tests.learners.test_contract import small
from tests.tables import mixed
from tests.tasks import examples, things


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, **options) as local,
        Client(local, set_as_default=False) as found,
    ):
        yield found


@pytest.fixture
def sent(monkeypatch):
    """The number of items in each call that went to the cluster."""
    sizes, spread = [], own.Remote.spread

    def counted(self, function, items, check):
        sizes.extend([len(items)] * (len(items) > 1))
        return spread(self, function, items, check)

    monkeypatch.setattr(own.Remote, "spread", counted)
    return sizes


def relations(size=300):
    text, rows = things(size, 0)
    text += "listed([" + ",".join(map(str, range(3000))) + "|_]).\n"
    return relearn.load(
        text=text + examples("good", rows, lambda o: rows[o][0] == "red" and rows[o][2] > 25)
    )


def figures(comparison):
    return [(r.scores.as_dict(), r.rules) for r in comparison.results]


@pytest.mark.parametrize(
    ("names", "task"),
    [
        (["tree", "forest"], lambda: mixed(noise=0.2)),
        (["mdl", "boost"], lambda: [relations()]),
        (["rules"], lambda: [tangled(), "people.label"]),
    ],
)
def test_validation_is_the_same(client, sent, names, task):
    learners, given = [*map(small, names)], task()
    there = relearn.cv(learners, *given, folds=3, cluster=client)
    assert sent == [3] * len(names)
    assert figures(there) == figures(relearn.cv(learners, *given, folds=3))


def test_tuning_is_the_same_and_sends_the_table_once(client, monkeypatch):
    X = np.random.default_rng(0).normal(size=(3000, 4))
    sizes, submit = [], client.submit

    def counted(function, *rest, **more):
        sizes.append(len(rest[0]))
        return submit(function, *rest, **more)

    monkeypatch.setattr(client, "submit", counted)
    here, there = (
        relearn.tune(
            relearn.Tree(cluster=c), {"max_depth": [1, 2, 3]}, X, X[:, 0] > X[:, 1], folds=2
        )
        for c in (None, client)
    )
    assert there.trials == here.trials and figures(there.estimate) == figures(here.estimate)
    assert X.nbytes < sum(sizes) and sum(size >= X.nbytes for size in sizes) == 1


@pytest.mark.parametrize(
    ("name", "task"),
    [
        ("forest", lambda: mixed(noise=0.2)),
        ("stack", lambda: mixed(noise=0.2)),
        ("mdl", lambda: [relations()]),
        ("boost", lambda: [relations(3500)]),
        ("rules", lambda: [tangled(size=9000), "people.label"]),
    ],
)
def test_members_features_and_predictions_are_the_same(client, sent, name, task):
    given, settings = task(), {"max_joins": 1} if name == "rules" else {}
    here, there = (small(name, cluster=c, **settings).fit(*given) for c in (None, client))
    assert there.export("json") == here.export("json") and bool(sent) == (name != "mdl")
    sent.clear()
    assert there.predictions(given[0]).table() == here.predictions(given[0]).table() and sent


def test_the_commands_take_an_address(client, sent, files):
    X, y = mixed(noise=0.2)
    X.assign(y=y).to_csv("t.csv", index=False)
    for words in "learn t.csv -t y -l forest -s trees=6 -o m.json", "predict m.json t.csv":
        here = CliRunner().invoke(main, words.split())
        there = CliRunner().invoke(main, [*words.split(), "--cluster", client.scheduler.address])
        assert there.stdout.split(" in ")[0] == here.stdout.split(" in ")[0] != ""
    assert len(sent) == 2


def test_an_error_on_a_worker_comes_back_whole(client):
    with pytest.raises(relearn.RelearnError, match="two classes") as raised:
        relearn.cv("spam", ["some text"] * 30, np.arange(30) % 3, folds=3, cluster=client)
    assert raised.value.hint


def test_a_stop_does_not_wait_for_the_workers_and_stops_them(client, tmp_path):
    watch, began, ended = Watch(), tmp_path / "began", tmp_path / "ended"

    def work(item):
        began.touch()
        while not watch.is_interrupted:
            time.sleep(0.02)
        ended.touch()

    def check():
        if began.exists():
            raise Stopped("interrupted")

    with own.workers_for(1, client) as workers:
        assert workers.spread(work, [0, 1], check) == [None, None]
    assert any(ended.exists() or time.sleep(0.05) for _ in range(400))


def test_a_killed_worker_changes_nothing(client, tmp_path):
    flag, (X, y) = tmp_path / "killed", mixed(noise=0.2)

    class Fatal(relearn.Tree):
        def learn_member(self, data, run):
            if not flag.exists():
                flag.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return super().learn_member(data, run)

    with (tmp_path / "log").open("w") as log:
        there = relearn.Bagging(base=Fatal(), trees=20, cluster=client).fit(
            X, y, progress=log.write
        )
    here = relearn.Bagging(base=relearn.Tree(), trees=20).fit(X, y)
    assert flag.exists() and there.export("json") == here.export("json")


def test_no_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(own, "_CONNECTING", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        done = CliRunner().invoke(main, ["cv", "kb/trains.pl", "--cluster", address])
    assert done.exit_code == 1 and f"no Dask scheduler answers at {address}" in done.stderr


def test_a_term_leaves_its_hash_behind():
    term = read_term("f([a,g(b)|c], 1)")
    term._hash = 5
    assert hash(pickle.loads(pickle.dumps(term))) == hash(read_term("f([a,g(b)|c], 1)"))
