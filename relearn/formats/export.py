"""Models and biases as Prolog text."""

from collections.abc import Iterator

from relearn.data.bias import ALEPH_SETTINGS, UNLIMITED, Bias, Constraints
from relearn.data.modes import Mode
from relearn.engine.builtins import BUILTINS
from relearn.engine.dependencies import Dependencies
from relearn.engine.instructions import META
from relearn.engine.program import Program
from relearn.formats import aleph
from relearn.logic.operators import ALEPH, Operators
from relearn.logic.terms import NIL, Predicate, Var, compound
from relearn.logic.writer import write
from relearn.models.clauses import ClauseModel

# SWI-Prolog protects these, as it does the built-ins that relearn has too.
_PROTECTED = "close/1 close/2 open/3 open/4 read/1 read/2 write/1 write/2 halt/1 nl/1 op/3 sort/2"
_MODE_OPERATORS = Operators(*ALEPH)
_BRACKETS = "\0[]"  # stands in for '[]', which the writer takes for the empty list


def model_as_prolog(model: ClauseModel) -> str:
    """A file that SWI-Prolog consults after the background."""
    target, directives = model.target, permission(model.target)
    dependencies = Dependencies(model.defined_in(Program()))
    for predicate in dependencies.definitions:
        if predicate in dependencies.reach(predicate):
            directives.append(f":- table {indicator(predicate)}.")
    for predicate in (*model.declared, *[target] * (not model.rules)):
        directives.append(f":- dynamic {indicator(predicate)}.")
    return "\n".join([*directives, str(model)])


def permission(target: Predicate) -> list[str]:
    """The directive that lets a program define a predicate of this name, if it needs one."""
    directives = []
    if target in BUILTINS or target in META or str(target) in _PROTECTED.split():
        blanks = [Var() for _ in range(target.arity)]
        head = write(compound(target.name, *blanks), dict.fromkeys(blanks, "_"))
        directives.append(f":- redefine_system_predicate({head}).")
    return directives


def atom(text: str) -> str:
    """For a text of the data. A program that has one has to go through `with_atoms`."""
    return _BRACKETS if text == NIL else text


def with_atoms(program: str) -> str:
    """To SWI-Prolog, `[]` is an atom only in quotes."""
    return program.replace(write(_BRACKETS), "'[]'")


def indicator(predicate: Predicate) -> str:
    return write(compound("/", *predicate))


def bias_as_prolog(bias: Bias) -> str:
    """Aleph's modes and settings, and Popper's constraints. Read back, it gives the same bias."""
    lines = [_mode("modeh", mode) for mode in bias.heads]
    lines += [_mode("modeb", mode) for mode in bias.body]
    for name, setting in ALEPH_SETTINGS.items():
        if (limit := getattr(bias.limits, setting.field)) is not None:
            value = "inf" if limit == UNLIMITED else limit + 1 if setting.excess else limit
            lines.append(f":- set({name}, {value}).")
    lines += [f":- set({flag}, {str(getattr(bias, flag)).lower()})." for flag in aleph.FLAGS]
    return "\n".join([*lines, *_constraints(bias.constraints)])


def _mode(directive: str, mode: Mode) -> str:
    pattern = write(mode.as_term(), priority=999, operators=_MODE_OPERATORS)
    return f":- {directive}({mode.recall or '*'}, {pattern})."


def _constraints(constraints: Constraints) -> Iterator[str]:
    for kind, number, exact in constraints.type_counts:
        yield f":- clause(C), #count{{V : var_type(C,V,{kind})}} {'!=' if exact else '>'} {number}."
    for (name, arity), position, head_position in constraints.fixed_arguments:
        parts = ",".join("V" if n == position else "_" for n in range(arity)) + "," * (arity == 1)
        yield f"bad_body({name}, Vars) :- vars(_, Vars), Vars = ({parts}), V != {head_position}."
    for number in constraints.body_variables:
        yield f":- not body_var(_,{number})."
    for name in constraints.only_once:
        yield f":- clause(C), #count{{Vars : body_literal(C,{name},_,Vars)}} > 1."
    for ban in constraints.bans:
        fields = ",".join("_" if part is None else write(part) for part in ban)
        yield f":- body_literal({fields},_)."
