"""The readers of Prolog and of bias."""

from pathlib import Path

import relearn
from benchmarks.fuzzing.cases import Files, Reader, spliced

_PROGRAMS = (
    "#!/bin/swipl\n% note\np(a, -1, 2.5e3, 'it''s', \"s\", [b, f(c)]). /* c */ q([]).\n",
    "n(0'a, 0x1F, 0o7, 0b1, 36'z, 1_000, 1.0Inf, 1.5NaN, - 1, 123456789012345678901).\n",
    "t('\\n\\x41\\\\101\\\\u00e9', `ab`, é, {a}, '[]'(x), [H|T], H, T).\nend_of_file.\n",
    "p(X) :- ( q(X, _), X > 1 -> ! ; \\+ m:r(X) ), X is 2 ^ -X.\n",
    ":- op(700, xfy, [is_a, ~>]), op(200, xf, sq).\na is_a b ~> 2 sq.\n",
    's, [x] --> [a], "b", ( s -> {t} | \\+ u ), !, call(v).\n',
    ":- dynamic a/1, b//0.\n:- table [c/2] as subsumptive.\n:- discontiguous a/1.\n",
    ':- set_prolog_flag(double_quotes, codes).\n:- use_module(library(clpfd)).\nw("a" #= 1..2).\n',
    "pos(t(a, [1])).\nneg(t(b, 'c d')).\npos(x).\nneg(t(1+2, c)).\n",
    ":- begin_in_pos.\nt(a).\n:- end_in_pos.\n:- begin_in_neg.\nt(b).\n?- end_in_neg.\n",
)
_INCLUDING = {"a.pl": ":- [b], include('b.pl').\np(1).\n", "b.pl": ':- consult("a"). p(2).\n'}
_FACTS = "p(a,1).\np(b,2).\nq(a).\n"
_ALEPH = (
    ":- modeh(1, t(+x)).\n:- modeb(*, p(+x,-n)).\n:- determination(t/1, p/2).\n",
    "modeb(2, \\+ q(+x)).\n:- mode(*, p(+x,#n)).\n:- modeb(1, +n >= #n).\n",
    ":- modeb(*, +l = [-x|-l]), modeb(*, +n is +n + #n).\n:- lazy_evaluate(p/2).\n",
    ":- set(i,2), set(minacc,0.5), set(evalfn,laplace), set(noise,inf).\nfalse :- q(b).\n",
    ":- aleph_set(clauselength,3), set(equate,true), set(dependent,1), set(minscore,-inf).\n",
)
_POPPER = (
    "head_pred(t,1).\nbody_pred(p,2).\ntype(t,(x,)).\ntype(p,(x,n)).\ndirection(p,(in,out)).\n",
    "max_vars(3).\nmax_body(2).\nmax_clauses(1).\nenable_recursion.\nenable_pi.\nnon_datalog.\n",
    "c(q,x).\nbody_pred(P,1) :- c(P,_), not d(P).\ntype(P,(T,)) :- c(P,T).\n",
    ":- clause(C), #count{V : var_type(C,V,x)} != 1.\n:- not body_var(_,0).\n",
    "o(p).\n:- o(P), clause(C), #count{V : body_literal(C,P,_,V)} > 1.\n",
    "bad_body(p,V) :- vars(_,V), V = (A,_), A != 0.\n:- body_literal(0,q,1,_).\n",
)
_BOOSTSRL = (
    'import: "../x.txt".\n// note\nsetParam: nodeSize=2.\nmode: t(+x).\nmode: p(+x,-N).\n',
    "useStdLogicVariables: true.\nt(+x).\nmode: p(`x,#n).\nmode: q(@x).\n",
)
_SYNTAX = (
    "( ) [ ] { } , | . .\n ' \" ` \\ % /* */ :- --> ?- ; -> \\+ ! - + * / // : = _ X a 0 0' 1e999 "
    "-1 0.5 99999999999999999999 \\x \\u é \0 \n [] f( pos( neg( op( table dynamic end_of_file"
)
_BIAS_SYNTAX = (
    "( ) [ ] { } , . .\n ' \" :- \\+ not( + - # * / = != > : _ X a p q t 0 1 7 -1 0.5 inf 1.5NaN "
    "99999999999999999999 +x -n #n (x,) in #count{ mode: modeh( modeb( set( clause(C), t/1 // \n"
)


def _encoded(files: dict[str, str]) -> Files:
    return {name: text.encode() for name, text in files.items()}


def _programs() -> list[Files]:
    return [*(_encoded({"a.pl": text}) for text in _PROGRAMS), _encoded(_INCLUDING)]


def _biases() -> list[Files]:
    """The bias is in the same file as the task, unless its layout has a file for it."""
    examples = "pos(t(a)).\nneg(t(b)).\n"
    boostsrl = {"facts.txt": _FACTS, "pos.txt": "t(a).\n", "neg.txt": "t(b).\n"}
    samples = [
        *({"a.pl": text + _FACTS + examples} for text in _ALEPH),
        {"a.b": _ALEPH[0] + _FACTS, "a.f": "t(a).\n", "a.n": "t(b).\n"},
        *({"bias.pl": text, "exs.pl": _FACTS + examples} for text in _POPPER),
        *({"bk.txt": text, **boostsrl} for text in _BOOSTSRL),
    ]
    return [*map(_encoded, samples)]


def _read_program(folder: Path) -> list[str]:
    program = relearn.load(folder).program
    return [str(c) for own in program.definitions.values() for c in own.clauses(program.symbols)]


def _make_bias(folder: Path) -> str:
    """Damage can make a second target. The first is chosen, as a user would with -t."""
    task = relearn.load(folder)
    if isinstance(task, relearn.Task):
        task.named_target = next(iter(task.labelled), None)
    return str(relearn.describe(task))


READERS = {
    "prolog": Reader(_programs, spliced(_SYNTAX.encode().split(b" ")), _read_program),
    "bias": Reader(_biases, spliced(_BIAS_SYNTAX.encode().split(b" ")), _make_bias),
}
