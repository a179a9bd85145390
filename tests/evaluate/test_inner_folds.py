import numpy as np
import pandas as pd
import pytest

import relearn
from relearn.errors import RelearnError
from relearn.learners.panel import Panel


def visits(people=60, each=5):
    """A person's visits are alike and share a label, which nothing foretells."""
    random = np.random.default_rng(0)
    person = np.repeat(np.arange(people), each)
    cells = random.normal(size=(people, 3))[person] + random.normal(0, 0.01, (len(person), 3))
    frame = pd.DataFrame(cells, columns=["a", "b", "c"])
    return frame.assign(person=person, ill=random.choice(["no", "yes"], people)[person])


def weeks():
    """Likewise for the rows of one week."""
    frame = visits()
    return frame.assign(day=pd.Timestamp("2020-01-01") + pd.to_timedelta(frame.pop("person"), "W"))


@pytest.mark.parametrize(
    "learner",
    [
        relearn.Knn(k=1, calibrate="sigmoid"),
        relearn.Stack(members="knn(k=1),bayes", combiner="logistic"),
    ],
    ids=["calibration", "stack"],
)
@pytest.mark.parametrize(
    ("frame", "plan"), [(visits, {"group": "person"}), (weeks, {"by_time": True})]
)
def test_inner_folds_do_not_make_a_model_sure_of_what_it_cannot_know(learner, frame, plan):
    found = relearn.cv(learner, frame(), "ill", folds=2, jobs=1, **plan)
    assert found.results[0].scores.log_loss < 1.3 * np.log(2)
    assert not found.warnings


def test_a_vote_judges_its_members_on_pairs_of_things_that_they_have_not_met(monkeypatch):
    things = range(24)
    pairs = [(a, b) for a in things for b in things if a != b]
    text = ":- modeh(1, over(+thing, +thing)).\n"
    text += "".join(f"size(t{n}, {n}).\n" for n in things)
    text += "".join(f"{'pos' if a > b else 'neg'}(over(t{a},t{b})).\n" for a, b in pairs)
    folds, met = Panel._folds, []

    def recorded(panel, count):
        inputs, found = panel.prepared.relations.inputs, folds(panel, count)
        met.extend([set(inputs[:, rows].ravel()) for rows in fold] for fold in found)
        return found

    monkeypatch.setattr(Panel, "_folds", recorded)
    task, vote = relearn.load(text=text), relearn.Vote(members="tree,bayes", weights="accuracy")
    relearn.cv(vote, task, folds=2, group="thing", jobs=1)
    assert met and all(learned and tested and not learned & tested for learned, tested in met)


def test_too_few_groups_for_inner_folds_are_reported():
    frame = visits().assign(person=lambda own: own.person % 2)
    found = relearn.cv(relearn.Bayes(calibrate="sigmoid"), frame, "ill", group="person", jobs=1)
    assert any("too few groups" in warning for warning in found.warnings)


@pytest.mark.parametrize("by", ["accuracy", "bic"])
def test_the_tuned_model_does_not_learn_from_the_group(by):
    frame = visits().assign(ill=lambda own: np.where(own.person < 30, "no", "yes"))
    assert "person" in str(relearn.Tree().fit(frame, "ill"))
    grid = {"max_depth": [1, 2]}
    found = relearn.tune("tree", grid, frame, "ill", by=by, folds=2, group="person", jobs=1)
    assert "person" not in str(found.learner)


def test_the_target_cannot_be_the_group():
    with pytest.raises(RelearnError, match="ill is the target, so it cannot be the group"):
        relearn.cv("tree", visits(), "ill", group="ill")
