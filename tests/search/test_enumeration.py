"""The enumerator, its bounds and the combiner, against brute force."""

import os
import random
import re
from itertools import combinations

import numpy as np
import pytest

import relearn
from relearn.control import Watch
from relearn.search.programs import answers, crew, lanes
from relearn.search.programs.enumeration import Penalties, packed
from relearn.search.programs.optimum import optimise
from relearn.search.programs.pool import Pool
from tests.search.brute_force import least_cost, random_puzzle
from tests.tasks import mistakes

SEEDS = range(int(os.environ.get("RELEARN_EXAMPLES", "20")))


def proved(puzzle, text=None, **settings):
    if len(set(puzzle.labels.values())) < 2:
        pytest.skip("the labels came out all alike")
    task = relearn.load(text=text or puzzle.text)
    learner = relearn.learner("mdl", exact=True, **settings).fit(task)
    assert learner.stop_ == "proved"
    return learner


@pytest.mark.parametrize("seed", SEEDS)
def test_a_clean_task_is_proved_at_the_least_cost_that_it_names(seed):
    """So few examples may look noisy, and then errors have a price."""
    puzzle = random_puzzle(seed, noise=0)
    learner = proved(puzzle)
    (claim,) = (note for note in learner.run_.notes if note.startswith("Proved"))
    factor = re.search(r"([\d.]+) \* errors", claim)
    error = 1000 if "no errors allowed" in claim else float(factor[1]) if factor else 1
    assert learner.model_.literals + error * mistakes(learner) == least_cost(puzzle, error)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_noisy_task_is_proved_at_the_least_size_plus_errors(seed):
    puzzle = random_puzzle(seed, noise=0.25)
    learner = proved(puzzle, cost="size+errors")
    assert learner.model_.literals + mistakes(learner) == least_cost(puzzle, 1)


def test_lanes_that_meet_after_every_few_steps_lose_nothing_on_any_number_of_threads(monkeypatch):
    relieve, shared = lanes.Lane.relieve, []
    monkeypatch.setattr(crew, "_ROUND", 8)
    monkeypatch.setattr(lanes.Lane, "relieve", lambda *a: (shared.append(a[-1]), relieve(*a)))
    for puzzle in (random_puzzle(seed, noise=0.25) for seed in SEEDS):
        if len(set(puzzle.labels.values())) == 2:
            one, three = (proved(puzzle, cost="size+errors", jobs=n) for n in (1, 3))
            assert one.model_.literals + mistakes(one) == least_cost(puzzle, 1)
            assert str(one) == str(three)
    assert set(shared) == {False, True}  # both bodies and conjunctions of parts


def behind_rules(puzzle):
    """Its relations as rules that only the solver can run, so that the kernel has to ask."""
    text = re.sub(r"(?<![\w(])r(\d\([ab]\d)", r"stored\1", puzzle.text)
    for name, types, _, _ in puzzle.relations:
        args = ",".join("ABC"[: len(types)])
        text += f"\n{name}({args}) :- atom_length(A,_), stored{name[1:]}({args})."
    return text


@pytest.mark.parametrize("seed", SEEDS[:6])
def test_lanes_that_ask_the_solver_and_are_often_paused_lose_nothing(seed, monkeypatch):
    go_on = crew.Crew.go_on

    def in_fits_and_starts(self, until):
        while self.watch.work < until:
            if go_on(self, min(until, self.watch.work + 1)):
                return True
        return False

    monkeypatch.setattr(crew, "_ROUND", 8)
    monkeypatch.setattr(crew.Crew, "go_on", in_fits_and_starts)
    puzzle = random_puzzle(seed, noise=0.25)
    one, three = (proved(puzzle, behind_rules(puzzle), cost="size+errors", jobs=n) for n in (1, 3))
    assert one.model_.literals + mistakes(one) == least_cost(puzzle, 1)
    assert str(one) == str(three)


def test_an_index_that_several_lanes_ask_for_is_stored_once(monkeypatch):
    store, stored = answers.Answers._store, []
    monkeypatch.setattr(crew, "_ROUND", 8)
    monkeypatch.setattr(answers.Answers, "_store", lambda *a: (stored.append(a), store(*a))[1])
    for seed in (130, 138):
        proved(random_puzzle(seed, noise=0.25), cost="size+errors")
    assert len({tuple(map(id, each)) for each in stored}) == len(stored) > 0


@pytest.mark.parametrize("seed", SEEDS)
def test_the_optimum_of_a_pool_is_the_best_of_all_choices(seed):
    draw, random_bits = random.Random(seed), np.random.default_rng(seed)
    penalties, most = Penalties(*draw.choices([0.5, 1, 2.25], k=2)), draw.choice([None, 2, 3])
    pool = Pool(70, 30, penalties, most, Watch())
    covers = packed(random_bits.random((11, 70)) < 0.3, random_bits.random((11, 30)) < 0.12)
    pool.add(range(11), random_bits.integers(2, 6, 11).astype(float), covers)
    choices = (c for n in range((most or 11) + 1) for c in combinations(range(len(pool)), n))
    least = min(pool.cost(np.array(choice, np.int64)) for choice in choices)
    assert optimise(pool)
    assert pool.cost(pool.chosen) == pytest.approx(least)
