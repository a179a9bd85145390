"""Reading mail, the store under stress, and the commands."""

import json
import mailbox
import math
import random
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from email.message import EmailMessage
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import relearn
from benchmarks.texts import attacks
from relearn.cli.commands import main
from relearn.data.texts import whole
from relearn.errors import SettingError
from relearn.mail.mailboxes import letters
from relearn.mail.messages import as_text, with_header
from relearn.mail.tokens import tokens_of
from tests.learners.test_contract import reloaded

WORDS = {
    "spam": [
        "cheap",
        "viagra",
        "winner",
        "claim",
        "prize",
        "free",
        "offer",
        "click",
        "lottery",
        "pills",
        "today",
        "your",
    ],
    "ham": [
        "meeting",
        "agenda",
        "lunch",
        "report",
        "thanks",
        "project",
        "review",
        "draft",
        "monday",
        "notes",
        "today",
        "your",
    ],
}
COMMAND = [sys.executable, "-m", "relearn", "spam"]


def mail(text, number=0, **content):
    message = EmailMessage()
    message["From"], message["Message-ID"] = "a@example.org", f"<{number}@example.org>"
    message.set_content(text, **content)
    return message.as_bytes()


def corpus(size=30, seed=0):
    draw = random.Random(seed)
    return [
        (mail(" ".join(draw.sample(WORDS[kind], 5)), f"{seed}.{n}"), kind)
        for n, kind in enumerate([*WORDS] * size)
    ]


def contents(path):
    with closing(sqlite3.connect(path)) as store:
        assert store.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        asked = "SELECT * FROM tokens", "SELECT spam, ham, recipe FROM state"
        return [store.execute(each).fetchall() for each in asked]


@pytest.fixture
def trained(files, monkeypatch):
    monkeypatch.setenv("RELEARN_SPAM_STORE", "f.sqlite")
    (found := relearn.SpamFilter("f.sqlite")).train(corpus())
    return found


def run(*words, **more):
    return CliRunner().invoke(main, ["spam", *words], **more)


@pytest.mark.parametrize(
    "spelt",
    [
        "V-I-A-G-R-A",
        "V|@gra",
        "get v i a g r a n o w",
        "v1agra!",
        "vi.agra",
        "viiiagra",
        "vìágra",
        "vi\u0430gr\u0430",
        "via\u200bgra",
        "\uff56\uff49\uff41\uff47\uff52\uff41",
    ],
)
def test_a_disguise_is_seen_through(spelt):
    assert "viagra" in tokens_of(as_text(mail(f"Buy {spelt} here")))


def test_encodings_and_markup_do_not_change_the_words():
    for content in {"cte": "base64"}, {"cte": "quoted-printable", "charset": "latin-1"}:
        assert "Größe viagra" in as_text(mail("Größe viagra", **content))
    html = (
        "<p>v<!-- x -->i<b>a</b>gr&#97;</p><a href='http://pills.example'>now</a><style>p{}</style>"
    )
    assert {"viagra", "now", "link:pills"} <= tokens_of(as_text(mail(html, subtype="html")))
    assert "subject:prize" in tokens_of(
        as_text(b"From: a\r\nSubject: =?utf-8?b?UHJpemU=?=\r\n\r\n")
    )


def test_headers_that_give_the_label_away_are_not_read():
    added = b"X-Spam-Status: Yes\nStatus: RO\nX-Relearn-Spam: yes\n" + mail("hello")
    assert as_text(added) == as_text(mail("hello"))


PIECES = [
    *(b"From a 1\n", b"From: \xff\n", b"Subject: =?x?q?=ZZ?= =?utf-7?q?+2AA-?=\n", b"\n", b"\r\n"),
    *(b"Content-Type: text/html; charset=hex\n", b"Content-Transfer-Encoding: base64\n", b"\0"),
    *(b"Content-Type: multipart/mixed; boundary=b\n", b"--b\n", b"<a href=", b"&#99999999999;"),
    *(b"Content-Type: text/plain; name*=x''%ff; charset*=\0''a\n", b"a b c ", b" folded\n"),
]


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=6), max_size=12).map(b"".join))
def test_any_bytes_give_tokens_and_pass_through_whole(message):
    assert all(token.encode().split() == [token.encode()] for token in tokens_of(as_text(message)))
    lines = with_header(message, "no").split(b"\n")
    del lines[[line.startswith(b"X-Relearn-Spam: no") for line in lines[:2]].index(True)]
    assert b"\n".join(lines) == message


def test_grahams_recipe_by_hand(files):
    spam = [(f"viagra sale s{n}", "spam") for n in range(6)] + [("lunch s", "spam")] * 3
    ham = [(f"lunch h{n}", "ham") for n in range(4)] + [("sale h", "ham")]
    (mine := relearn.SpamFilter("f")).train(spam + ham, preset="graham")
    chances = [0.99, (6 / 7) / (6 / 7 + 2 / 5), (1 / 7) / (1 / 7 + 1), 0.4]
    expected = math.prod(chances) / (math.prod(chances) + math.prod(1 - p for p in chances))
    assert mine.check("viagra sale lunch unheard").probability == pytest.approx(expected)
    assert len(mine.check(" ".join(a * n for a in "xyz" for n in range(1, 9))).clues) == 15


def test_a_correction_undoes_the_earlier_label(trained):
    odd, before = mail("free prize at the office", "odd"), contents("f.sqlite")
    assert trained.train([(odd, "spam")] * 2) == (1, 0, 1, 0, 0)
    delivered = b"Delivered-To: me\r\n" + with_header(odd, "yes").replace(b"\n", b"\r\n")
    assert trained.correct(delivered, "ham").relabelled == 1
    relearn.SpamFilter("other").train([*corpus(), (delivered, "ham")])
    assert contents("f.sqlite") == contents("other")
    assert trained.train([(odd, "spam")]).kept == 1 and trained.check(odd).label == "ham"
    assert trained.forget(odd).forgotten == 1 and contents("f.sqlite") == before


def test_the_store_and_the_learner_agree(trained, tmp_path):
    messages, labels = zip(*corpus(), strict=True)
    learner = reloaded(relearn.Spam().fit([m.decode() for m in messages], labels), tmp_path)
    new = [mail(f"{a} {b} today") for a in WORDS["spam"] for b in WORDS["ham"]]
    stored = [verdict.probability for verdict in trained.check_all(new)]
    assert np.allclose(learner.predict_proba([m.decode() for m in new])[:, 1], stored, atol=1e-4)


def test_every_kind_of_source_gives_the_same_filter(trained):
    rows = ["text,kind"]
    for n, (message, kind) in enumerate(corpus()):
        with closing(mailbox.mbox(f"{kind}.mbox")) as box:
            box.add(message)
        mailbox.Maildir({"spam": "a", "ham": "b"}[kind]).add(message)
        Path("all", kind).mkdir(parents=True, exist_ok=True)
        Path("all", kind, f"{n}.eml").write_bytes(message.replace(b"\n", b"\r\n"))
        rows.append('"{}",{}'.format(message.decode().replace('"', '""'), kind.upper()))
    mailbox.Maildir("b").add_folder("Junk").add(mail("not for training"))
    Path("rows.csv").write_text("\n".join(rows))
    for n, words in enumerate(["spam.mbox ham.mbox", "--spam a --ham b", "all", "rows.csv"]):
        assert "60 messages learned" in run("train", *words.split(), "--store", f"s{n}").output
        assert contents(f"s{n}") == contents("f.sqlite")
    scored = CliRunner().invoke(main, ["cv", "spam.mbox", "b", "-l", "spam", "--json", "-j1"])
    assert json.loads(scored.stdout)["results"][0]["accuracy"] == 1
    assert "holds both" in run("train", "--ham", "all").output
    assert "nothing says whether" in run("train", "a").output
    assert contents("f.sqlite") == contents("s0") and Path("f.sqlite").stat().st_mode & 0o77 == 0


def test_check_explain_and_correct_on_standard_input(trained):
    message = mail("cheap pills")
    assert run("check", input=message).stdout.splitlines()[1].startswith("stdin,spam,0.")
    assert "\npills " in run("explain", input=message).stdout
    assert "1 message learned" in run("correct", "--ham", input=message).stdout
    assert "as you corrected it" in run("explain", input=message).stdout
    assert run("correct", input=message).exit_code == run("train", input=message).exit_code == 2


def test_the_pipe_adds_one_header_and_never_loses_mail(trained):
    message = b"From me Mon Jan  4 2027\n" + mail("cheap pills") + b"\xff\0\nFrom x 1\nTo: y"
    first, ours, rest = run("check", "--pipe", input=message).stdout_bytes.split(b"\n", 2)
    assert ours.startswith(b"X-Relearn-Spam: yes; p=0.") and first + b"\n" + rest == message
    Path("damaged").write_bytes(Path("f.sqlite").read_bytes()[:5000])
    relearn.SpamFilter("half").train(corpus()[::2])
    for store in "absent", "damaged", "half", ".":
        done = run("check", "--pipe", "--store", store, input=message)
        assert (done.exit_code, done.stdout_bytes) == (0, message) and "unchecked" in done.stderr


def test_another_database_or_a_newer_store_is_left_alone(trained):
    with closing(sqlite3.connect("shop")) as other, closing(sqlite3.connect("f.sqlite")) as own:
        other.execute("CREATE TABLE t (a)")
        own.execute("PRAGMA user_version = 2")
    assert "not a spam filter" in run("train", "--spam", "--store", "shop", input=b"x").output
    assert "Upgrade" in run("check", input=b"x").output


def test_checking_imports_no_array_library(trained):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "check"]
    done = subprocess.run(command, input=mail("pills"), capture_output=True, check=True)
    assert b"sqlite3" in done.stderr and b"numpy" not in done.stderr


def test_concurrent_deliveries_lose_nothing(files):
    script = (
        "import relearn, sys\n"
        "mine = relearn.SpamFilter('shared')\n"
        "for n in range(15):\n"
        "    mine.train([(f'pills {sys.argv[1]} {n}', 'spam'), (f'lunch {sys.argv[1]} {n}', 'ham')])\n"
        "    assert mine.check('pills').probability > 0.5"
    )
    workers = [subprocess.Popen([sys.executable, "-c", script, name]) for name in "abcd"]
    assert [worker.wait() for worker in workers] == [0] * 4
    assert {("pills", 60, 0), ("lunch", 0, 60)} <= {*contents("shared")[0]}


def test_a_kill_in_the_middle_of_a_write_leaves_the_old_store(trained):
    """The pages are made to reach the file, so that only the journal can put them right."""
    before, size = contents("f.sqlite"), Path("f.sqlite").stat().st_size
    script = (
        "import os, relearn.mail.store as own\n"
        "count = own._count\n"
        "def fatal(store, *rest):\n"
        "    store.execute('PRAGMA cache_size = 1')\n"
        "    count(store, *rest), os.kill(os.getpid(), 9)\n"
        "connect = own.sqlite3.connect\n"
        "class Spilling(own.sqlite3.Connection):\n"
        "    def execute(self, text, *rest):\n"
        "        return super().execute(text.replace('spill = OFF', 'spill = 1'), *rest)\n"
        "own._count, own.sqlite3.connect = fatal, lambda *a, **k: connect(*a, **k, factory=Spilling)\n"
        "own.SpamFilter('f.sqlite').train((f'w{n} pills', 'ham') for n in range(3000))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert Path("f.sqlite").stat().st_size > size
    assert trained.check(mail("cheap pills")).is_spam and contents("f.sqlite") == before


def test_the_public_short_messages_and_attacks_on_them(data):
    task = relearn.load(data / "tables/sms-spam", target="c1")
    scores = relearn.cv("spam", task, folds=10).results[0].scores.as_dict()
    assert scores["accuracy"] >= 0.99
    texts, is_spam = whole(task.table, ["c2"]), whole(task.table, ["c1"]) == "spam"
    learner, spam = relearn.Spam().fit(texts[::2], is_spam[::2]), texts[1::2][is_spam[1::2]]
    assert learner.predict(texts[1::2][~is_spam[1::2]]).sum() <= 4
    for name, attack in attacks(learner, texts[::2], 0).items():
        assert learner.predict([*map(attack, spam)]).mean() > learner.predict(spam).mean() - 0.03, (
            name
        )


@pytest.mark.parametrize(
    ("kind", "body", "word"),
    [
        (b"text/plain; name*0=a; name*=b", b"pills", "pills"),
        (b"multipart/mixed; boundary*=idna''x", b"pills", "pills"),
        (b'text/plain; a="' + b";" * 100_000, b"pills", "pills"),
        (b"text/html", b"pills <" + b"a" * 100_000, "pills"),
        (b"text/html", b"<section>buy</section><center>pills</center>", "pills"),
        (b"text/plain; charset=us-ascii", "скидка".encode(), "скидка"),
        (b"text/plain", "für".encode("latin-1"), "fur"),
        (b"text/plain; charset=utf-8", "मुफ्त".encode(), "मुफ्त"),
    ],
    ids=range(8),
)
def test_odd_mail_keeps_its_words(kind, body, word):
    assert word in tokens_of(as_text(b"From: a\nContent-Type: " + kind + b"\n\n" + body))


def test_labels_are_not_guessed_wrongly(trained, files):
    Path("Mail").mkdir()
    for name in "Mail/JunkMail", "Mail/Work", "All mail Including Spam and Trash.mbox":
        Path(name).write_bytes(b"".join(b"From \r\n" + mail(name, n) for n in range(2)))
    assert "holds both" in run("train", "--ham", "Mail").output
    assert "nothing says whether" in run("train", name).output
    files(
        t_csv="is_ham,text\n1,see you at lunch\n,cheap pills for you\n0,a free prize\n1,the agenda"
    )
    assert "1 spam and 2 ham" in run("train", "t.csv", "-t", "is_ham", "--store", "new").output
    assert run("check", "t.csv").stdout.splitlines()[2].startswith("t.csv:2,spam")


def test_an_mbox_of_one_message_is_labelled_by_its_own_name(tmp_path):
    (inbox := tmp_path / "Inbox").mkdir()
    for name in "Junk.mbox", "about spam.eml":
        (inbox / name).write_bytes(b"From a 1\n" + mail("hello"))
    assert [letter.label for letter in letters(inbox, [])] == ["spam", "ham"]


def test_a_field_in_raw_utf8_is_read_as_that():
    assert "subject:cafe" in tokens_of(as_text("Subject: café\n\nhello".encode()))


@pytest.mark.parametrize("transfer", ["8bit", "base64", "quoted-printable"])
def test_mail_given_as_text_is_not_decoded_twice(transfer):
    message = mail("naïve", charset="iso-8859-1", cte=transfer)
    assert as_text(message.decode("latin-1")) == as_text(message)


def test_checking_takes_a_lone_message_and_only_a_probability_as_threshold(trained):
    assert [*trained.check_all("cheap pills")] == [trained.check("cheap pills")]
    assert trained.check("cheap pills", np.float64(0.5)).is_spam is True
    trained.train([], threshold=np.float64(0.5))
    with pytest.raises(SettingError, match="threshold cannot be 75"):
        trained.check("cheap pills", 75)


def test_a_folder_that_sorts_spam_does_not_label_the_rest_of_it(tmp_path):
    for box in "junk", "good":
        (folder := tmp_path / "spam project" / box).mkdir(parents=True)
        (folder / "1.eml").write_text("From: a@b.c\nSubject: hello\n\nwords\n")
    assert [letter.label for letter in letters(tmp_path / "spam project", [])] == [None, "spam"]
