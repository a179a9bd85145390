"""Built-in predicates on atoms, strings and their characters."""

import re
from collections.abc import Callable, Iterator

from relearn.engine.builtins import Outcome, Solution, builtin, integer, proper_list
from relearn.engine.faults import fault, wrong_type
from relearn.errors import ReadError
from relearn.logic.limits import MAX_TERM_SIZE
from relearn.logic.reader import read_term
from relearn.logic.terms import (
    NIL,
    String,
    Struct,
    Term,
    TermTooLarge,
    Var,
    make_list,
    split_list,
    variables,
)
from relearn.logic.writer import write, write_number


def _text(term: Term) -> str:
    if isinstance(term, Var | Struct):
        raise wrong_type("atom", term)
    if isinstance(term, int | float):
        return write_number(term)
    return term if isinstance(term, str) else term.text


def _spelled(term: Term) -> str:
    """The text of a list of characters or codes, or of an atomic term."""
    if type(term) is not Struct and term != NIL:
        return _text(term)
    items = proper_list(term)
    for item in items:
        if type(item) is not type(items[0]):
            raise wrong_type("character", item)
    return "".join(map(_character, items))


def _listed(term: Term) -> str:
    """The text of a list of characters or codes. A string stands for one."""
    if isinstance(term, str | int | float) and term != NIL:
        raise wrong_type("list", term)
    return _spelled(term)


def _character(term: Term) -> str:
    if type(term) is int:
        if not 0 <= term <= 0x10FFFF:
            raise fault("representation_error", "character_code")
        return chr(term)
    if type(term) is str and len(term) == 1:
        return term
    raise wrong_type("character", term)


def _joined(parts: list[str], separator: str = "") -> str:
    if sum(map(len, parts)) + len(parts) * len(separator) > MAX_TERM_SIZE:
        raise TermTooLarge
    return separator.join(parts)


def _number(text: str) -> int | float | None:
    if re.fullmatch(r"[-+]?[0-9]{1,18}", text):
        return int(text)
    try:
        term = read_term(text.lstrip("+")) if re.fullmatch(r"[-+]?[0-9]\S*(?<!\.)", text) else None
    except ReadError:
        return None
    return term if isinstance(term, int | float) else None


def _number_or_atom(text: str) -> Term:
    number = _number(text)
    return text if number is None else number


def _required_number(text: str) -> Term:
    number = _number(text.lstrip())
    if number is None:
        raise fault("syntax_error", "illegal_number")
    return number


def _codes(text: str) -> Term:
    return make_list(map(ord, text))


def _conversion(
    name: str,
    left: Callable[[str], Term],
    right: Callable[[str], Term],
    read: Callable[[Term], str] = _spelled,
) -> None:
    """A predicate whose two arguments are the same text in two forms."""

    @builtin(name, 2)
    def convert(x: Term, y: Term) -> Solution:
        return (left(read(y)), y) if type(x) is Var else (x, right(_text(x)))


def _number_conversion(name: str, right: Callable[[str], Term]) -> None:
    """A number has many spellings, so one that is given is read and not compared."""

    @builtin(name, 2)
    def convert(number: Term, text: Term) -> Solution:
        if not isinstance(number, Var | int | float):
            raise wrong_type("number", number)
        if type(number) is Var or not variables(text):
            return _required_number(_listed(text)), text
        return number, right(_text(number))


_conversion("atom_codes", str, _codes, _listed)
_conversion("atom_chars", str, make_list, _listed)
_conversion("atom_string", str, String)
_conversion("name", _number_or_atom, _codes)
_conversion("number_string", _required_number, String)
_conversion("string_chars", String, make_list)
_conversion("string_codes", String, _codes)
_conversion("string_to_atom", String, str)
_number_conversion("number_codes", _codes)
_number_conversion("number_chars", make_list)
builtin("upcase_atom", 2)(lambda x, _: (x, _text(x).upper()))
builtin("downcase_atom", 2)(lambda x, _: (x, _text(x).lower()))
builtin("string_upper", 2)(lambda x, _: (x, String(_text(x).upper())))
builtin("string_lower", 2)(lambda x, _: (x, String(_text(x).lower())))


@builtin("char_code", 2)
def _char_code(character: Term, code: Term) -> Solution:
    if type(character) is Var:
        return _character(integer(code)), code
    return character, _as_integer(code, ord(_character(character)))


@builtin("atom_length", 2)
@builtin("string_length", 2)
def _length(text: Term, length: Term) -> Solution:
    return text, _as_integer(length, len(_text(text)))


def _as_integer(given: Term, value: int) -> int:
    """The value, for an argument that has to be an integer if it is bound."""
    if type(given) is not Var:
        integer(given)
    return value


@builtin("atom_number", 2)
def _atom_number(atom: Term, number: Term) -> Outcome:
    if type(atom) is Var:
        return _text(number), number
    if not isinstance(atom, str | String):
        raise wrong_type("atom", atom)
    value = _number(_text(atom))
    return value is not None and (atom, value)


@builtin("term_to_atom", 2)
def _term_to_atom(term: Term, atom: Term) -> Solution:
    if type(atom) is Var:
        return term, write(term)
    try:
        return read_term(_text(atom)), atom
    except ReadError:
        raise fault("syntax_error", atom) from None


@builtin("atomic_list_concat", 3)
def _atomic_list_concat(parts: Term, separator: Term, whole: Term) -> Solution:
    if not variables(parts):
        texts = [_text(part) for part in proper_list(parts)]
        return parts, separator, _joined(texts, _text(separator))
    if not _text(separator):
        raise fault("instantiation_error")
    pieces = _text(whole).split(_text(separator))
    given = split_list(parts)[0] + [Var()] * len(pieces)
    return make_list(map(_as_given, given, pieces)), separator, whole


@builtin("split_string", 4)
def _split_string(text: Term, separators: Term, padding: Term, _: Term) -> Solution:
    marks, pad = _spelled(separators), _spelled(padding)
    whole = _spelled(text).strip(pad)
    pieces = re.split(f"[{re.escape(marks)}]", whole) if marks else [whole]
    return text, separators, padding, make_list(String(piece.strip(pad)) for piece in pieces)


def _as_given(given: Term, text: str, make: Callable[[str], Term] = str) -> Term:
    """An argument that spells `text` already counts as it, whatever its type."""
    return given if type(given) is not Var and _text(given) == text else make(text)


def _substrings(concat: str, sub: str, make: Callable[[str], Term]) -> None:
    @builtin(concat, 3)
    def concatenate(left: Term, right: Term, whole: Term) -> Outcome:
        if type(left) is not Var and type(right) is not Var:
            return left, right, _as_given(whole, _joined([_text(left), _text(right)]), make)
        text = _text(whole)
        return (
            (_as_given(left, text[:cut], make), _as_given(right, text[cut:], make), whole)
            for cut in range(len(text) + 1)
        )

    @builtin(sub, 5)
    def part(whole: Term, before: Term, length: Term, after: Term, piece: Term) -> Outcome:
        text = _text(whole)
        size = length if type(piece) is Var else len(_text(piece))
        return (
            (whole, start, stop - start, len(text) - stop, _as_given(piece, text[start:stop], make))
            for start, stop in _spans(len(text), before, size, after)
        )


def _spans(total: int, before: Term, size: Term, after: Term) -> Iterator[tuple[int, int]]:
    for start in range(total + 1) if type(before) is Var else [integer(before)]:
        if type(size) is not Var:
            stops = [start + integer(size)]
        else:
            stops = (
                list(range(start, total + 1)) if type(after) is Var else [total - integer(after)]
            )
        yield from ((start, stop) for stop in stops if 0 <= start <= stop <= total)


_substrings("atom_concat", "sub_atom", str)
_substrings("string_concat", "sub_string", String)
