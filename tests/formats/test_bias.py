"""A declared bias is obeyed, and one that cannot be is refused."""

import pytest

import relearn
from relearn.errors import ReadError
from tests.tasks import clauses, examples, facts, family, learn, mistakes, pairs_of

PEOPLE, PARENTS = family(16)
GRANDPARENTS = {(a, c) for a, b in PARENTS for other, c in PARENTS if b == other}
KIN = facts("parent", PARENTS) + examples("gp", pairs_of(PEOPLE), lambda *p: p in GRANDPARENTS)
POPPER = "head_pred(gp,2). body_pred(parent,2). type(gp,(p,p)). type(parent,(p,p)).\n"
ALEPH = ":- modeh(1,gp(+p,+p)). :- modeb(*,parent(+p,-p)).\n"
CONSTRAINTS = [
    "max_vars(2).",
    "max_body(1).",
    ":- clause(C), #count{V : var_type(C,V,p)} != 2.",
    ":- clause(C), #count{V : clause_var(C,V), var_type(C,V,p)} > 2.",
    "bad_body(parent, Vars) :- vars(_, Vars), Vars = (V0,_), V0 != 0.",
    "only_once(parent).\n:- only_once(P), clause(C), #count{Vars : body_literal(C,P,A,Vars)} > 1.",
    ":- body_literal(0,parent,_,_).",
    ":- body_literal(_,_,2,_).",
]


@pytest.mark.parametrize("bias", [POPPER, ALEPH])
def test_the_two_step_rule_is_within_the_plain_bias(bias):
    assert clauses(learn(KIN + bias)) == ["gp(A,B) :- parent(A,C), parent(C,B)."]


@pytest.mark.parametrize(
    "bias",
    [POPPER + constraint for constraint in CONSTRAINTS]
    + [ALEPH + ":- set(clauselength,2).", ALEPH + ":- set(i,0).", ALEPH + ":- set(minpos,99)."]
    + [ALEPH + ":- determination(gp/2,other/2)."],
)
def test_each_constraint_rules_it_out_and_survives_describe(bias):
    assert mistakes(learn(KIN + bias)) > 0
    described = relearn.describe(relearn.load(text=KIN + bias))
    if "modeb" in described.bias:
        assert relearn.describe(relearn.load(text=KIN + str(described))).bias == described.bias


def test_head_variables_occur_in_the_body_unless_the_bias_says_otherwise():
    parents = {parent for parent, _ in PARENTS}
    text = facts("parent", PARENTS) + facts("person", PEOPLE)
    text += examples("t", pairs_of(PEOPLE), lambda a, _: a in parents)
    text += "head_pred(t,2). body_pred(parent,2). body_pred(person,1).\n"
    assert clauses(learn(text)) == ["t(A,B) :- person(B), parent(A,_)."]
    assert clauses(learn(text + "non_datalog.")) == ["t(A,_) :- parent(A,_)."]
    assert clauses(learn(text + "non_datalog. :- not body_var(_,1).")) == clauses(learn(text))


def test_directions_are_obeyed():
    bias = POPPER + "direction(gp,(out,in)). direction(parent,(out,in))."
    assert clauses(learn(KIN + bias)) == ["gp(A,B) :- parent(C,B), parent(A,C)."]


def test_only_aleph_modes_let_head_variables_be_equated():
    text = facts("person", PEOPLE) + examples("same", pairs_of(PEOPLE), str.__eq__)
    assert clauses(learn(text + ":- modeh(1,same(+p,+p)). :- modeb(1,person(+p)).")) == [
        "same(A,A)."
    ]
    assert mistakes(learn(text + "head_pred(same,2). body_pred(person,1).")) > 0


def test_aleph_noise_bounds_each_clause():
    text = KIN + ALEPH + f"neg(gp({','.join(min(GRANDPARENTS))}))."
    assert learn(text).run_.train.scores.fp == 1
    assert learn(text + " :- set(noise,0).").run_.train.scores.fp == 0


def test_aleph_modes_over_negation_lists_and_structured_heads():
    text = """:- modeh(1,last(+x,[+x])). :- modeh(1,last(+x,[+x|+list])).
        :- modeb(1,last(+x,+list)). :- modeb(1,not(banned(+x))). banned(3).\n"""
    lists = [[a] for a in range(4)] + [[a, b] for a, b in pairs_of(range(4))]
    lists += [[0, *items] for items in lists[4:]]
    rows = [(x, items) for x in range(4) for items in lists]
    assert clauses(learn(text + examples("last", rows, lambda x, xs: x == xs[-1] != 3))) == [
        "last(A,[A]) :- not(banned(A)).",
        "last(A,[_|B]) :- last(A,B).",
    ]


def test_declarations_can_be_derived_from_constants():
    text = "constant(red,c). constant(blue,c). red(r). blue(b). hue(x,r). hue(y,b). pos(t(x)). neg(t(y)).\n"
    text += "head_pred(t,1). type(t,(o,)). body_pred(hue,2). type(hue,(o,c)).\n"
    text += "body_pred(P,1) :- constant(P,_). type(P,(T,)) :- constant(P,T).\n"
    assert clauses(learn(text)) == ["t(A) :- hue(A,B), red(B)."]


def test_background_may_use_the_names_of_declarations():
    task = relearn.load(text="type(c1,sedan). direction(c1,north). set(a,b). mode(x,y). pos(here).")
    assert len(task.program.definitions) == 5


@pytest.mark.parametrize(
    "text",
    [
        ":- body_literal(C,p,_,V), body_literal(C,q,_,V).",
        ":- clause(C), #count{V : var_type(C,V,p)} < 2.",
        ":- clause(C), #sum{1,V : clause_var(C,V)} > 3.",
        ":- not body_literal(0,parent,_,_).",
        "bad_body(parent, Vars) :- vars(_, Vars), Vars = (A,B), A < B.",
    ],
)
def test_a_constraint_that_cannot_be_honoured_is_a_located_error(text):
    with pytest.raises(ReadError, match=r"<text>:2:1: relearn cannot honour"):
        relearn.load(text=POPPER + text)


@pytest.mark.parametrize(
    "text",
    [
        ":- modeb(0,p(+a)).",
        ":- modeb(1,p(+Type)).",
        ":- determination(p,q).",
        ":- set(clauselength,many).",
        ":- set(minacc,2).",
        "body_pred(p,two).",
        "max_vars(0).",
        "direction(p,(in,sideways)).",
        ":- op(2000,xfx,a).",
    ],
)
def test_malformed_declarations_are_located_errors(text):
    with pytest.raises(ReadError, match=r"<text>:1:1: "):
        relearn.load(text=text)


def test_what_has_no_effect_is_named_in_a_warning():
    text = (
        ALEPH + ":- set(search,df).\n:- lazy_evaluate(p/2).\nprune(C) :- bad(C).\nfalse :- bad(_)."
    )
    warnings = " ".join(relearn.load(text=text).warnings)
    assert all(word in warnings for word in ("search", "lazy_evaluate", "prune/1", "false/0"))
