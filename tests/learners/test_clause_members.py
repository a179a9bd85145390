"""Clause learners within ensembles and committees."""

import relearn
from relearn import AdaBoost, Bagging, Vote


def loaded(folder, facts):
    (path := folder / "task.pl").write_text("\n".join(facts))
    return relearn.load(path)


def test_the_closed_world_does_not_deny_the_positives_that_a_sample_lacks(tmp_path):
    facts = [f"par(p{n},p{n + 1})." for n in range(30)]
    facts += [f"pos(gp(p{n},p{n + 2}))." for n in range(29)]
    facts += [f"neg(gp(p{n},p{n + 1}))." for n in range(10)]
    bagging = Bagging(base="foil", trees=3, closed_world=True).fit(loaded(tmp_path, facts))
    assert [column.name for column in bagging.model.schema.columns] == ["par(A,C), par(C,B)"]


def test_the_members_of_a_vote_keep_to_its_language(tmp_path):
    facts = [f"item(i{n})." for n in range(30)] + [f"broken(i{n})." for n in range(0, 30, 2)]
    facts += [f"{'pos' if n % 2 else 'neg'}(good(i{n}))." for n in range(30)]
    task = loaded(tmp_path, facts)
    for negation in True, False:
        columns = Vote(members="foil,tree", negation=negation).fit(task).model.schema.columns
        assert any("\\+" in column.name or "not" in column.name for column in columns) == negation


def test_a_time_limit_that_stops_a_member_is_reported(tmp_path):
    facts = [f"par(p{n},p{n + 1})." for n in range(30)]
    facts += [f"pos(gp(p{n},p{n + 2})). neg(gp(p{n},p{n + 1}))." for n in range(29)]
    assert AdaBoost(base="foil", time_limit=0).fit(loaded(tmp_path, facts)).stop_ == "time-limit"
