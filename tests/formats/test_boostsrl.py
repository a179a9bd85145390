"""BoostSRL's folders."""

from pathlib import Path

import pytest

import relearn

MODES = """\
// Who is on the staff?
setParam: treeDepth=3.
useStdLogicVariables: true.
mode: staff(+Person).
mode: student(+Person).
mode: room(+Person, `Room).
"""


@pytest.fixture
def folder(files):
    """The same names come again in each part, and stand for other people."""
    files(background_txt=MODES)
    for n, (fold, part) in enumerate((f, p) for f in ("fold1", "fold2") for p in ("train", "test")):
        (place := Path(fold, part)).mkdir(parents=True)
        people = [(f"P{k}", (k + n) % 3 == 0) for k in range(30 + n)]
        facts = [
            f"room({p}, 2nd). // a comment" if is_staff else f"student({p}). room({p}, 2nd)."
            for p, is_staff in people
        ]
        (place / f"{part}_facts.txt").write_text("\n".join(facts))
        (place / f"{part}_bk.txt").write_text('import: "../../background.txt".')
        for name, wanted in ("pos", True), ("neg", False):
            (place / f"{part}_{name}.txt").write_text(
                "\n".join(f"staff({p})." for p, s in people if s == wanted)
            )


def test_each_given_fold_has_its_own_facts(folder):
    [result] = relearn.cv("mdl", relearn.load("."), folds="given").results
    assert (result.scores.examples, result.scores.accuracy, result.rules) == (31 + 33, 1, 1)


def test_a_fold_is_its_training_part_and_for_a_model_its_test_part(folder):
    task = relearn.load("fold2")
    learner = relearn.Mdl().fit(task)
    assert task.examples().size == 32 and "\\+ student(A)" in str(learner)
    assert "setParam has no effect" in task.warnings[0]
    for source in "fold2", "fold2/test":
        scores = learner.test(relearn.load(source, for_model=learner)).scores
        assert (scores.examples, scores.accuracy) == (33, 1)


def test_the_files_may_be_named_one_by_one(folder):
    task = relearn.load("background.txt", *Path("fold1/train").glob("*"))
    assert str(relearn.Mdl().fit(task)) == str(relearn.Mdl().fit(relearn.load("fold1")))
