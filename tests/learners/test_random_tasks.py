"""Any small task, however odd, gives a model whose reported coverage is true."""

import os
import random
from itertools import groupby

import pytest

import relearn
from relearn.engine.faults import OutOfSteps, ProofError
from relearn.engine.solver import Solver
from tests.tasks import examples, facts

VALUES = [
    list("abcde"),
    list(range(6)),
    [0.5, 1.5, 2.25, 4, "unknown"],
    ["[]", "[a]", "[a,b]", "[b,b,a]", "[1,2]"],
    ["f(a)", "f(1)", "g(a,b)", '"s"', "'X y'", 10**20],
]
RULES = [
    "head([H|_],H).",
    "tail([_|T],T).",
    "inc(X,Y) :- Y is X + 1.",
    "other(X,Y) :- X \\= Y.",
    "first(X,Y) :- r0(X,Y), !.",
    "path(X,Y) :- r0(X,Y) ; r0(X,Z), path(Z,Y).",
    "loop(X) :- loop(f(X)).",
    "flag.",
]
SETTINGS = {
    "beam": 1,
    "lookahead": 0,
    "max_body": 1,
    "max_vars": 2,
    "max_clauses": 1,
    "closed_world": True,
    "prune": False,
    "negation": True,
    "constants": True,
    "thresholds": True,
    "recursion": True,
    "cost": "size+errors",
    "invent": True,
}


def random_task(draw):
    kinds = draw.sample(range(len(VALUES)), draw.randint(1, 3))
    signatures = {"r0": draw.choices(kinds, k=2), "t": draw.choices(kinds, k=draw.randint(1, 3))}
    signatures |= {
        f"r{n}": draw.choices(kinds, k=draw.randint(1, 3)) for n in range(1, draw.randint(1, 4))
    }

    def rows(name, most):
        count = draw.randint(1, most)
        return [tuple(draw.choice(VALUES[kind]) for kind in signatures[name]) for _ in range(count)]

    text = "".join(facts(name, rows(name, 8)) for name in signatures if name != "t")
    text += "\n".join(draw.sample(RULES, draw.randint(0, 3))) + "\n"
    share, labelled = draw.choice([0.5, 1]), rows("t", 14)
    text += examples("t", labelled, lambda *row: row == labelled[0] or draw.random() < share)
    style = draw.choice(["none", "aleph", "popper"])
    for name, types in signatures.items():
        if style == "popper":
            text += f"{'head' if name == 't' else 'body'}_pred({name},{len(types)}).\n"
        elif style == "aleph":
            args = ",".join(f"{draw.choice('++-#')}k{kind}" for kind in types)
            text += f":- {draw.choice(['mode', 'modeh']) if name == 't' else 'modeb'}(*,{name}({args})).\n"
    return text


@pytest.mark.parametrize("seed", range(int(os.environ.get("RELEARN_EXAMPLES", "40"))))
@pytest.mark.parametrize("name", ["foil", "mdl", "progol"])
def test_reported_coverage_is_what_the_solver_proves(seed, name):
    draw = random.Random(seed)
    task = relearn.load(text=random_task(draw))
    learner = relearn.learner(name, max_steps=2000, budget=0.01)
    known = [pair for pair in sorted(SETTINGS.items()) if pair[0] in learner.get_params()]
    learner.set_params(**dict(draw.sample(known, draw.randint(0, 2)))).fit(task)
    program = task.program.redefined(task.target, learner.model_.clauses)
    for predicate, clauses in groupby(learner.model_.invented, lambda clause: clause.predicate):
        program = program.redefined(predicate, list(clauses))
    program = program.fork()
    solver = Solver(program, 20_000, tabled=[("path", 2)])

    def proves(atom):
        try:
            return any(True for _ in solver.solve(atom))
        except (ProofError, OutOfSteps):
            return False

    proved = [proves(atom) for atom in task.examples().terms(program.symbols)]
    assert (
        proved
        == learner.run_.train.predictions.predicted.tolist()
        == learner.predict(task).tolist()
    )
    assert not learner.run_.train.predictions.proofs.errors
