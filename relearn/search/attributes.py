"""Facts that are a table in all but form: one value for each example, which leads nowhere else.

They become columns just as they are, whatever types were inferred for them, so that a table and
its encoding as facts are the same data to a learner.
"""

from dataclasses import replace

import numpy as np

from relearn.data.bias import Bias
from relearn.data.inference import Inference, is_function
from relearn.data.modes import OUTPUT
from relearn.features.queries import Feature
from relearn.logic.clauses import Clause
from relearn.logic.terms import Var, compound, predicate_of


def own_attributes(inference: Inference, bias: Bias, subject: str) -> tuple[list[Feature], Bias]:
    """The attributes of things of the type `subject`, and the bias that is left to search."""
    stored = [mode for mode in bias.body if mode.predicate in inference.relations]
    functions = {
        predicate
        for predicate in {mode.predicate for mode in stored if mode.types[0] == subject}
        if predicate.arity == 2 and is_function(inference.relations[predicate], [1])
    }
    defined = inference.task.program.definitions
    linked = {subject} | {
        kind
        for mode in bias.body
        if mode.predicate in defined and mode.predicate not in functions
        for kind in mode.types
    }
    plain = {m.predicate for m in stored if m.predicate in functions and m.types[1] not in linked}
    features, symbols = [], inference.database.symbols
    for predicate in (p for p in inference.relations if p in plain):
        values, thing, value = inference.relations[predicate][1], Var(), Var()
        if not (symbols.headers(values)[1] > 0).any():  # a list or a compound has parts to look at
            clause = Clause(compound("f", thing, value), (compound(predicate.name, thing, value),))
            is_number = np.isfinite(symbols.numbers[values]).all()
            features.append(Feature("number" if is_number else "category", clause))
    taken = {predicate_of(feature.clause.body[0]) for feature in features}
    others = [mode for mode in bias.body if mode.predicate not in taken]
    # If a literal leads to other things of the type, their attributes are still worth a search.
    leads_on = any(argument.type == subject for m in others for argument in m.having(OUTPUT))
    return features, bias if leads_on else replace(bias, body=tuple(others))
