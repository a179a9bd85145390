"""Enumerates connected bodies depth first, with bounds, and scores them on the way.

Only a literal that opens changes the table of bindings. Each candidate of a node has a bitset over
the table's rows, so that below a test all scoring is AND and population count. A body whose parts
share only the head's variables is left to `conjoin`, which needs no table at all.

The stack lives in arrays, so `search` can return at any node and go on later.
"""

from relearn.engine.intrinsics import as_long, lowest_bit
from relearn.engine.jit import Ids, Longs, inlined, inner, kernel, merged
from relearn.search.programs.harvest_kernels import allowance, could_do, is_new_part, judged, reap
from relearn.search.programs.kernels import (
    AIM,
    ARGS,
    ARITY,
    ASKED,
    ASKING,
    AT,
    AVAILABLE,
    BITS,
    BODY,
    CANDIDATE_WIDTH,
    CEILING,
    CHOSEN,
    CURSOR,
    CUT,
    DEEP,
    DEPTH,
    DEPTH_LIMIT,
    DISTINCT,
    DONE,
    DOUBTFUL,
    DROPPED,
    ENDS,
    ERROR,
    FIRST,
    FORM,
    FOUND,
    FULL,
    GAIN,
    GROUP,
    HEAD,
    HITS,
    IDLE,
    ISLAND,
    ISLANDS,
    JUDGES,
    LAST,
    LENGTH,
    LIMIT,
    LIVE,
    LOCALS,
    MAX_ARITY,
    MAX_CANDIDATES,
    MENTIONS,
    MISS,
    MISSES,
    MOST_NODES,
    NEW,
    NEXT,
    NODE_WIDTH,
    NODES,
    ONCE,
    OPENED,
    PART_ONCE,
    PART_WRONG,
    PARTS,
    PAUSED,
    PENDING,
    PRICE,
    SHARED,
    SKIPPED,
    SLACK,
    SOURCE,
    SPLIT,
    STRIDE,
    TYPE,
    TYPES,
    USED_ONCE,
    USEFUL,
    USES,
    VARS,
    WITNESS,
    WORDS,
    WORK,
    Harvest,
    Language,
    Lookups,
    Parts,
    Stack,
)
from relearn.search.programs.offer_kernels import offer
from relearn.search.programs.row_kernels import count_examples, join, mark_rows, project

_CHUNK = 4  # words of negatives between looks at whether there are too many
_STEPS_PER_CANDIDATE = 30


@inlined
def _paid(variables: Ids, pending: int, uses: int) -> int:
    """Pending variables have yet to be used. Using one of a group will do for them all."""
    uses &= pending
    while uses:
        pending &= ~variables[lowest_bit(uses), GROUP]
        uses &= uses - 1
    return pending


@inlined
def _can_pay(variables: Ids, reach: Ids, pending: int, literals: int) -> bool:
    rest = pending
    while rest and literals:
        kind, count, others = variables[lowest_bit(rest), TYPE], 0, rest
        while others:
            other = lowest_bit(others)
            count += variables[other, TYPE] == kind and variables[other, GROUP] == 1 << other
            others &= others - 1
        if count > literals * reach[kind]:
            return False
        rest &= rest - 1
    return pending == 0 or literals > 0


@inner
def _meets_at_once(language: Language, stack: Stack, depth: int, candidate: Ids) -> bool:
    """Whether the bottom clause has a literal with a new term of this one and an old local term."""
    bottom, known = language.bottom, stack.nodes[depth, VARS]
    stack.state[WORK] += len(bottom)
    for k in range(language.forms[candidate[FORM], ARITY]):
        term = bottom[candidate[SOURCE], 1 + k]
        for row in range(len(bottom) if candidate[ARGS + k] >= known else 0):
            arity, has_new, has_old = language.forms[bottom[row, 0], ARITY], False, False
            for j in range(arity):
                has_new |= bottom[row, 1 + j] == term
            for j in range(arity if has_new else 0):
                for variable in range(known):
                    is_local = ~stack.state[SHARED] >> variable & 1 == 1
                    has_old |= is_local and stack.variables[variable, WITNESS] == bottom[row, 1 + j]
            if has_old:
                return True
    return False


@inlined
def _could_meet(language: Language, stack: Stack, depth: int, candidate: Ids) -> bool:
    """Whether some later literal could join the island that this one starts to the others."""
    if len(language.bottom) and stack.state[BODY] == depth + 2:
        return _meets_at_once(language, stack, depth, candidate)
    types = 0
    for variable in range(stack.nodes[depth, VARS]):
        is_local = ~stack.state[SHARED] >> variable & 1
        types |= is_local << (stack.variables[variable, TYPE] & 63)
    return types & language.links[candidate[FORM]] != 0


@inlined
def _islands(node: Longs, uses: int) -> int:
    """How many there would be after a literal with these variables."""
    count = 1
    for island in range(node[ISLANDS]):
        count += node[ISLAND + island] & uses == 0
    return count


@inner
def _write(stack: Stack, depth: int, last: int, out: Ids) -> int:
    """The literals down to a candidate. Returns the set of variables that they mention."""
    mentioned = 0
    for level in range(depth + 1):
        literal = stack.candidates[stack.nodes[level + 1, CHOSEN] if level < depth else last]
        out[level, 0], mentioned = literal[FORM], mentioned | literal[USES]
        for k in range(MAX_ARITY):
            out[level, 1 + k] = literal[ARGS + k]
    out[depth + 1, 0] = -1
    return mentioned


@inner
def _keep_part(
    language: Language,
    stack: Stack,
    harvest: Harvest,
    parts: Parts,
    depth: int,
    number: int,
    at: int,
    price: float,
) -> None:
    state = stack.state
    node = stack.nodes[depth]
    candidate = stack.candidates[number]
    part = stack.state[PARTS]
    if part == len(parts.limits):
        state[SKIPPED] += 1
        return
    facts, covers = parts.facts[part], parts.found.covers[part]
    project(stack.bits, at, node, node[WORDS], stack.cells[0], covers)
    state[WORK] += candidate[HITS] + candidate[MISSES]
    root, mentioned = stack.nodes[0], _write(stack, depth, number, parts.found.literals[part])
    facts[MENTIONS] = mentioned & root[PENDING]
    facts[LENGTH], facts[LOCALS] = depth + 1, node[VARS] + candidate[NEW] - state[HEAD]
    facts[PART_ONCE] = (node[USED_ONCE] | language.forms[candidate[FORM], ONCE]) & ~root[USED_ONCE]
    facts[PART_WRONG] = candidate[MISSES]
    if is_new_part(harvest, state, facts, covers, price):
        parts.found.prices[part], parts.limits[part] = price, stack.limits[number]
        state[PARTS] += 1


@inner
def _weigh(
    language: Language,
    lookups: Lookups,
    stack: Stack,
    harvest: Harvest,
    parts: Parts,
    depth: int,
    number: int,
    at: int,
) -> bool:
    """Score a candidate, and keep its clause if that is good. True if longer ones could be."""
    state, node, bits, aims = stack.state, stack.nodes[depth], stack.bits, harvest.aims
    candidate, aim, spare = stack.candidates[number], state[AIM], state[BODY] - depth - 1
    price = stack.bounds[depth, PRICE] + language.prices[candidate[FORM]]
    limit = min(stack.bounds[depth, LIMIT], stack.limits[number], aims[CEILING])
    uses, debts = as_long(candidate[USES]), (1 << state[HEAD]) - 1
    pending, apart = _paid(stack.variables, node[PENDING], uses), _islands(node, uses) > 1
    if price + (pending != 0 or apart) >= limit - SLACK:
        return False
    if (apart and spare == 0) or not _can_pay(stack.variables, language.reach, pending, spare):
        state[CUT] |= price + spare + 1 < limit - SLACK
        return False
    candidate[HITS] = -1
    if apart and uses & ~state[SHARED] == 0 and not _could_meet(language, stack, depth, candidate):
        return True  # only so that the clauses below can have it with their own variables
    state[NODES] += spare == 0
    split, words, ends = node[SPLIT], node[WORDS], node[ENDS]
    trouble = mark_rows(language, lookups, stack, depth, number, at, as_long(0), split)
    hits = count_examples(bits, at, ends, as_long(0), split)
    limit = min(limit, aims[MISS] * hits) if aim == USEFUL else limit
    if trouble or not could_do(aims, harvest.least, aim, hits, price, limit):
        state[DROPPED] += trouble == DOUBTFUL
        return False
    covers = harvest.found.covers[state[FOUND]]
    if aim == USEFUL and state[JUDGES] > 0 and (spare > 0 or words - split > 2 * _CHUNK):
        project(bits, at, node, split, stack.cells[0], covers)
        state[WORK] += hits
        limit = judged(harvest.judges, harvest.verdicts, state, covers, hits, aims[MISS], limit)
        if price >= limit - SLACK:
            return False
    promising = could_do(aims, harvest.least, aim, hits, price + 1, limit)
    most, wrong, first = allowance(aim, aims, hits, price), 0, split
    goes_on = promising and spare > 0
    if (pending != 0 or apart) and not goes_on:
        return False
    while first < words and (goes_on or wrong <= most) and not trouble:
        last = words if goes_on else min(2 * first - split + _CHUNK, words)
        trouble = mark_rows(language, lookups, stack, depth, number, at, first, last)
        wrong += count_examples(bits, at, ends, first, last)  # may miss one that spans two chunks
        first = last
    if trouble or not (goes_on or wrong <= most):
        state[DROPPED] += trouble == DOUBTFUL
        state[CUT] |= promising and spare == 0
        return False
    wrong = wrong if goes_on else count_examples(bits, at, ends, split, words)
    candidate[HITS], candidate[MISSES] = hits, wrong

    # A literal that turns away no negative binding is only of use for its variables.
    word = split if aim != DISTINCT else 0
    while word < words and bits[at + word] == bits[node[LIVE] + word]:
        word += 1
    idle = word == words and (pending ^ node[PENDING]) & debts == 0
    if idle and not candidate[NEW] and uses & ~node[AVAILABLE] == 0:
        return False
    candidate[IDLE] = idle
    allowed = not candidate[NEW] or candidate[DEEP] <= state[DEPTH_LIMIT]
    whole = allowed and not idle and not apart and pending & ~debts == 0
    if allowed and pending & debts == 0 and wrong <= most and aim != DISTINCT:
        limit = min(limit, price + aims[ERROR] * wrong) if aim <= GAIN or not wrong else limit
    if whole and pending == 0 and wrong <= most:
        project(bits, at, node, words, stack.cells[0], covers)
        state[WORK] += hits + wrong
        if reap(harvest, state, hits, wrong, price):
            _write(stack, depth, number, harvest.found.literals[state[FOUND] - 1])
    stack.limits[number] = limit
    promising = promising and price + 1 < limit - SLACK
    state[CUT] |= promising and spare == 0
    if promising and spare > 0 and whole and state[SHARED] >= 0:
        _keep_part(language, stack, harvest, parts, depth, number, at, price)
        return candidate[NEW] > 0 or uses & ~state[SHARED] != 0
    return promising and spare > 0


@merged
def _expand(
    language: Language, lookups: Lookups, stack: Stack, harvest: Harvest, parts: Parts, depth: int
) -> int:
    """List and score the candidates of a node, and keep those that could lead somewhere."""
    state, node, candidates = stack.state, stack.nodes[depth], stack.candidates
    parent = stack.nodes[max(depth - 1, 0)]
    draft, tops = candidates[len(candidates) - 1], candidates[len(candidates) - 2]
    node[LAST] = tops[0] = node[FIRST]
    tops[1] = node[FIRST] + MAX_CANDIDATES
    if not node[OPENED]:
        can_meet = node[ISLANDS] <= 1
        for model in range(node[CHOSEN] + 1, parent[LAST]):
            can_meet |= _islands(node, as_long(candidates[model, USES])) < node[ISLANDS]
        for model in range(node[CHOSEN] + 1, parent[LAST] if can_meet else 0):
            if not language.forms[candidates[model, FORM], ONCE] & node[USED_ONCE]:
                for field in range(CANDIDATE_WIDTH):
                    candidates[tops[0], field] = candidates[model, field]
                # A test has no depth, so that field says where its bitset is.
                candidates[tops[0], DEEP] = model - parent[FIRST]
                stack.limits[tops[0]] = stack.limits[model]
                tops[0] += 1
    elif depth == 0 or join(language.forms, lookups, stack, depth):
        offer(language, stack, depth, draft, tops)
    for part in range(2):
        rejected = False
        for number in range(node[FIRST] + part * MAX_CANDIDATES, tops[part]):
            at = node[BITS] + (node[LAST] - node[FIRST]) * node[WORDS]
            if at + node[WORDS] > len(stack.bits):
                state[SKIPPED] += 1
                break
            if state[FOUND] + 1 == len(harvest.found.prices):
                return FULL
            # Literals of a bottom clause often differ only in the terms behind their new variables.
            again = rejected and candidates[number, FORM] == candidates[number - 1, FORM]
            for k in range(language.forms[candidates[number, FORM], ARITY] if again else 0):
                again &= candidates[number, ARGS + k] == candidates[number - 1, ARGS + k]
            state[WORK] += _STEPS_PER_CANDIDATE
            rejected = again or not _weigh(
                language, lookups, stack, harvest, parts, depth, number, at
            )
            if not rejected:
                for field in range(CANDIDATE_WIDTH):
                    candidates[node[LAST], field] = candidates[number, field]
                stack.limits[node[LAST]] = stack.limits[number]
                node[LAST] += 1
    return ASKING if state[ASKED] else DONE


@inner
def _descend(language: Language, stack: Stack, depth: int, chosen: int) -> bool:
    """Set up the child for one candidate of a node. False if there is to be none."""
    forms, variables = language.forms, stack.variables
    node, child, candidate = stack.nodes[depth], stack.nodes[depth + 1], stack.candidates[chosen]
    form, known = candidate[FORM], node[VARS]
    if candidate[NEW] and candidate[DEEP] > stack.state[DEPTH_LIMIT]:
        return False
    for field in range(NODE_WIDTH):
        child[field] = node[field]
    new = ((1 << candidate[NEW]) - 1) << known
    for k in range(forms[form, ARITY]):
        variable = candidate[ARGS + k]
        if variable >= known:
            variables[variable, TYPE], variables[variable, GROUP] = forms[form, TYPES + k], new
            variables[variable, DEPTH] = candidate[DEEP]
            if candidate[SOURCE] >= 0:
                variables[variable, WITNESS] = language.bottom[candidate[SOURCE], 1 + k]
    if stack.state[SHARED] >= 0:
        own, child[ISLANDS] = (candidate[USES] & ~stack.state[SHARED]) | new, 0
        for island in range(node[ISLANDS]):
            if node[ISLAND + island] & own:
                own |= node[ISLAND + island]
            else:
                child[ISLAND + child[ISLANDS]] = node[ISLAND + island]
                child[ISLANDS] += 1
        child[ISLAND + child[ISLANDS]] = own
        child[ISLANDS] += 1
    child[VARS] += candidate[NEW]
    child[AVAILABLE] |= candidate[USES] | new
    child[PENDING] = _paid(variables, node[PENDING], as_long(candidate[USES]))
    child[PENDING] |= new if candidate[IDLE] else 0
    child[USED_ONCE] |= forms[form, ONCE]
    child[FIRST], child[CURSOR], child[CHOSEN] = node[LAST], -1, chosen
    child[OPENED] = child[AVAILABLE] != node[AVAILABLE]
    child[BITS] = node[BITS] + (node[LAST] - node[FIRST]) * node[WORDS]
    if child[OPENED]:
        child[ENDS] = child[BITS]
    else:
        child[LIVE] = node[BITS] + (chosen - node[FIRST]) * node[WORDS]
    stack.bounds[depth + 1, PRICE] = stack.bounds[depth, PRICE] + language.prices[form]
    stack.bounds[depth + 1, LIMIT] = stack.limits[chosen]
    return True


@kernel
def search(
    language: Language, lookups: Lookups, stack: Stack, harvest: Harvest, parts: Parts, work: int
) -> int:
    """Go on until done, or past this much work, or until Python has to answer or take something."""
    state = stack.state
    while state[AT] >= 0 and state[NODES] < state[MOST_NODES]:
        depth = state[AT]
        node = stack.nodes[depth]
        if node[CURSOR] < 0:
            if state[WORK] > work:
                return PAUSED
            counted = state[NODES], state[DROPPED]
            status = _expand(language, lookups, stack, harvest, parts, depth)
            if status:
                state[NODES], state[DROPPED] = counted  # the node will be done again
                return status
            node[CURSOR], node[NEXT], node[STRIDE] = 0, node[FIRST], 1
        elif node[NEXT] >= node[LAST]:
            state[AT] -= 1
        else:
            chosen = node[NEXT]
            node[NEXT] += node[STRIDE]
            hits = as_long(stack.candidates[chosen, HITS])
            price = stack.bounds[depth, PRICE] + language.prices[stack.candidates[chosen, FORM]]
            if could_do(
                harvest.aims, harvest.least, state[AIM], hits, price + 1, harvest.aims[CEILING]
            ):
                state[AT] += _descend(language, stack, depth, chosen)
    return DONE
