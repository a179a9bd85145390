"""Kernels that list the literals that could come next in a clause, so that each is made once.

A literal *opens* if it makes a variable available, and is a *test* otherwise. A node lists its
candidates, those that open first. A child keeps the ones from its own literal on, and adds those
that need its new variables. So a candidate that is dropped is gone from every clause below.
"""

import numpy as np

from relearn.engine.intrinsics import as_long
from relearn.engine.jit import Ids, inlined, inner
from relearn.search.programs.kernels import (
    ARGS,
    ARITY,
    AVAILABLE,
    CANDIDATE_WIDTH,
    CHOSEN,
    DEEP,
    DEPTH,
    EQUAL,
    FIRST,
    FIXED,
    FORM,
    GOAL,
    INPUTS,
    KIND,
    LAST,
    MAX_CANDIDATES,
    NEW,
    ONCE,
    REPEATS,
    SHARED,
    SKIPPED,
    SOURCE,
    TYPE,
    TYPES,
    UNEQUAL,
    USED_ONCE,
    USES,
    VAR_LIMIT,
    VARS,
    WITNESS,
    WORK,
    Language,
    Stack,
)


@inner
def _propose(
    language: Language, stack: Stack, depth: int, draft: Ids, limit: float, tops: Ids
) -> None:
    """Add a candidate to the node's list of those that open, or to its list of tests."""
    forms, node, variables = language.forms, stack.nodes[depth], stack.variables
    form, known = draft[FORM], node[VARS]
    uses, highest, deepest = 0, known - 1, 0
    for k in range(forms[form, ARITY]):
        variable = draft[ARGS + k]
        if variable < known:
            uses |= 1 << variable
            if forms[form, INPUTS] >> k & 1:
                deepest = max(deepest, variables[variable, DEPTH])
        elif variable > highest:
            highest, kind, count = variable, forms[form, TYPES + k], 0
            variables[variable, TYPE] = kind
            for other in range(variable + 1):
                count += variables[other, TYPE] == kind
            if count > language.room[kind] or variable >= stack.state[VAR_LIMIT]:
                return
    is_a_part = depth > 0 and highest < known and uses & ~stack.state[SHARED] == 0
    if forms[form, ONCE] & node[USED_ONCE] or (is_a_part and stack.state[SHARED] >= 0):
        return
    draft[USES], draft[NEW], draft[DEEP] = uses, highest + 1 - known, deepest + 1
    is_test = int(highest < known and uses & ~node[AVAILABLE] == 0)
    if tops[is_test] == node[FIRST] + (1 + is_test) * MAX_CANDIDATES:
        stack.state[SKIPPED] += 1
        return
    for field in range(CANDIDATE_WIDTH):
        stack.candidates[tops[is_test], field] = draft[field]
    stack.limits[tops[is_test]] = limit
    tops[is_test] += 1


@inlined
def _is_first_chance(forms: Ids, draft: Ids, available: int, before: int, is_root: bool) -> bool:
    """Whether no direction of the literal was possible earlier, and no earlier one is now."""
    form = other = draft[FORM]
    while other and forms[other - 1, GOAL] == forms[form, GOAL]:
        other -= 1
    while other < len(forms) and forms[other, GOAL] == forms[form, GOAL]:
        needs = 0
        for k in range(forms[other, ARITY]):
            needs |= (forms[other, INPUTS] >> k & 1) << draft[ARGS + k]
        if (needs & ~before == 0 and not is_root) or (other < form and needs & ~available == 0):
            return False
        other += 1
    return True


@inner
def _fill(
    language: Language, stack: Stack, depth: int, form: int, model: int, draft: Ids, tops: Ids
) -> None:
    """Propose a form with each choice of variables that has become possible at this node.

    With a `model`, a candidate of the parent, only its new variables are chosen again.
    """
    forms, variables, candidates = language.forms, stack.variables, stack.candidates
    node, parent = stack.nodes[depth], stack.nodes[max(depth - 1, 0)]
    arity, known, before = forms[form, ARITY], node[VARS], parent[AVAILABLE] if depth else 0
    draft[FORM], draft[SOURCE], draft[ARGS], k = form, -1, -1, 0
    while k >= 0:
        if k == arity:
            k -= 1
            if model >= 0:
                _propose(language, stack, depth, draft, stack.limits[model], tops)
            elif _is_first_chance(forms, draft, node[AVAILABLE], before, depth == 0):
                _propose(language, stack, depth, draft, np.inf, tops)
            continue
        variable = draft[ARGS + k] = draft[ARGS + k] + 1
        highest, allowed = known - 1, True
        for j in range(k):
            same = draft[ARGS + j] == variable
            highest = max(highest, draft[ARGS + j])
            if same:
                allowed &= forms[form, REPEATS] > 0
                allowed &= forms[form, TYPES + j] == forms[form, TYPES + k]
            if model >= 0:
                allowed &= same == (candidates[model, ARGS + j] == candidates[model, ARGS + k])
        if variable > highest + 1:
            k -= 1
            continue
        if variable < known:
            allowed &= variables[variable, TYPE] == forms[form, TYPES + k]
        if forms[form, INPUTS] >> k & 1:
            allowed &= node[AVAILABLE] >> variable & 1 == 1
        if forms[form, FIXED + k] >= 0:
            allowed &= variable == forms[form, FIXED + k]
        if k and EQUAL <= forms[form, KIND] <= UNEQUAL:
            allowed &= draft[ARGS] < variable
        if model >= 0:
            was = candidates[model, ARGS + k]
            allowed &= variable == was if was < parent[VARS] else variable >= parent[VARS]
        if allowed:
            k += 1
            if k < arity:
                draft[ARGS + k] = -1
        stack.state[WORK] += 1


@inner
def _lift(
    language: Language, stack: Stack, depth: int, source: int, limit: float, draft: Ids, tops: Ids
) -> None:
    """Propose a literal of the bottom clause. With no limit, only if it is newly possible."""
    forms, bottom, node = language.forms, language.bottom, stack.nodes[depth]
    form, fresh, needs = bottom[source, 0], node[VARS], 0
    draft[FORM], draft[SOURCE] = form, source
    for k in range(forms[form, ARITY]):
        variable = 0
        while variable < node[VARS] and stack.variables[variable, WITNESS] != bottom[source, 1 + k]:
            variable += 1
        if variable == node[VARS]:
            variable, fresh = fresh, fresh + 1
            for j in range(k):
                if bottom[source, 1 + j] == bottom[source, 1 + k] and variable == fresh - 1:
                    variable, fresh = draft[ARGS + j], fresh - 1
                    break
        draft[ARGS + k] = variable
        needs |= (forms[form, INPUTS] >> k & 1) << variable
    is_new = depth == 0 or needs & ~stack.nodes[depth - 1, AVAILABLE] != 0
    if needs & ~node[AVAILABLE] == 0 and (is_new or limit >= 0):
        _propose(language, stack, depth, draft, limit if limit >= 0 else np.inf, tops)


@inner
def offer(language: Language, stack: Stack, depth: int, draft: Ids, tops: Ids) -> None:
    """List the candidates of a node that has a table of its own."""
    forms, node, parent = language.forms, stack.nodes[depth], stack.nodes[max(depth - 1, 0)]
    fresh = node[AVAILABLE] & ~(parent[AVAILABLE] if depth else 0)
    types = 0
    for variable in range(node[VARS]):
        types |= (fresh >> variable & 1) << (stack.variables[variable, TYPE] & 63)
    count = len(language.bottom) or len(forms)
    stack.state[WORK] += count
    for number in range(count):
        form = language.bottom[number, 0] if len(language.bottom) else number
        takes = 0
        for k in range(forms[form, ARITY]):
            takes |= (forms[form, INPUTS] >> k & 1) << (forms[form, TYPES + k] & 63)
        if takes & types or depth == 0:
            if len(language.bottom):
                _lift(language, stack, depth, number, -1.0, draft, tops)
            else:
                _fill(language, stack, depth, form, as_long(-1), draft, tops)
    for model in range(node[CHOSEN], parent[LAST] if depth else 0):
        old = stack.candidates[model]
        if old[SOURCE] >= 0:
            if model > node[CHOSEN]:
                _lift(
                    language, stack, depth, as_long(old[SOURCE]), stack.limits[model], draft, tops
                )
        elif old[NEW]:
            _fill(language, stack, depth, as_long(old[FORM]), model, draft, tops)
        elif model > node[CHOSEN]:
            for field in range(CANDIDATE_WIDTH):
                draft[field] = old[field]
            _propose(language, stack, depth, draft, stack.limits[model], tops)
