"""Negated conjunctions, which become invented predicates: "no car is long and open"."""

from collections.abc import Iterator

from relearn.logic.clauses import Clause
from relearn.logic.terms import compound, conjunction, variables
from relearn.search.programs import kernels
from relearn.search.programs.answers import Answers
from relearn.search.programs.bench import Bench
from relearn.search.programs.enumeration import Aim, Enumeration, Extent, Penalties
from relearn.search.programs.forms import Forms, Start
from relearn.search.programs.hunt import sample_of
from relearn.search.programs.literal_forms import Form

_SAMPLE, _MOST_EXCEPTIONS, _LONGEST = 512, 3, 4
_MOST_QUANTIFIED = 150


def quantified(forms: Forms) -> Iterator[Form]:
    """For a literal that gives many things, and a test on those: none passes, or none fails."""
    tests = [form for form in forms.forms if len(form.variables) == 1 and form.inputs]
    tests.sort(key=lambda form: form.kind != kernels.HOLDS)
    many = [
        form
        for number, form in enumerate(forms.forms)
        if form.kind == kernels.HOLDS
        and len(form.inputs) == len(form.outputs) == 1
        and forms.branches(number)
    ]
    pairs = [
        (form, test) for test in tests for form in many if test.types == tuple(form.output_types)
    ]
    for form, test in pairs[:_MOST_QUANTIFIED]:
        goal = compound(
            "\\+", conjunction([*form.goals, *test.applied([form.variables[form.outputs[0]]])])
        )
        yield Form(
            kernels.HOLDS,
            (goal,),
            (form.variables[form.inputs[0]],),
            (form.types[form.inputs[0]],),
            (0,),
            goal,
        )


def with_exceptions(
    bench: Bench, answers: Answers, start: Start, extent: Extent, clause: Clause, work: float
) -> Iterator[Clause]:
    """The clause with one exception after another: bodies that hold for the negatives it covers."""
    forms, watch, random = answers.forms, answers.database.watch, bench.space.random
    covers = None if bench.is_recursive(clause) else bench.space.runner.clause(clause)
    if covers is None or variables(clause.head) != list(start.variables):
        return
    start = start._replace(available=(1 << len(start.variables)) - 1, pending=0)
    enumeration = Enumeration(answers, extent._replace(body=_LONGEST), hashes=1 << 14)
    language = forms.language()
    aim = Aim(kernels.GAIN, Penalties(*[max(2.0, bench.penalties(clean=False).miss)] * 2))
    for _ in range(_MOST_EXCEPTIONS):
        wrong, right = (
            sample_of(each[covers[each]], _SAMPLE, random)
            for each in (bench.negatives, bench.positives)
        )
        if not len(wrong):
            return
        values = bench.space.problem.values
        enumeration.begin(
            language, start, aim, values[:, wrong], values[:, right], apart=forms.has_parts
        )
        enumeration.aims[kernels.FLOOR] = 0.0
        found = enumeration.run(watch.work + work)
        if not len(found.prices):
            return
        exception = forms.clause(found.literals[-1], start)
        is_plain = len(exception.body) == 1 and (
            not clause.body or forms.database.is_negation(exception.body[0])
        )
        if is_plain or variables(exception.head) != list(start.variables):
            return
        clause = Clause(clause.head, (*clause.body, compound("\\+", conjunction(exception.body))))
        if (covers := bench.space.runner.clause(clause)) is None:
            return
        yield clause
