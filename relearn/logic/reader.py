"""Reads Prolog text into terms."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import cache_from_source
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from relearn.errors import Place, ReadError
from relearn.logic import tokens
from relearn.logic.limits import MAX_BRACKETS, MAX_TOKENS
from relearn.logic.operators import ALEPH, Operators
from relearn.logic.precedence import Item, fold
from relearn.logic.source import Source
from relearn.logic.terms import NIL, String, Term, Var, compound, make_list
from relearn.logic.tokens import Malformed
from relearn.resources import bundled

if TYPE_CHECKING:
    from lark import Lark, Token, Tree, UnexpectedInput


@cache
def grammar(name: str) -> "Lark":
    from lark import Lark

    text = (bundled("grammars") / f"{name}.lark").read_text(encoding="utf-8")
    # The tables are a pickle, so they go beside the bytecode and never in a shared folder.
    tables = Path(cache_from_source(__file__)).with_name(f"{name}.lark.cache")
    return Lark(text, parser="lalr", lexer="basic", cache=str(tables))


class Sentence(NamedTuple):
    term: Term
    place: Place


class Reader:
    """Holds what directives can change: the operators, and what double quotes mean."""

    def __init__(self) -> None:
        self.operators = Operators(*ALEPH)
        self.double_quotes = "string"

    def sentences(self, source: Source) -> Iterator[Sentence]:
        offset = source.beginning()
        while span := source.sentence(offset):
            yield self.sentence(source, *span)
            offset = span[1] + 1

    def sentence(self, source: Source, start: int, stop: int) -> Sentence:
        term = self.term(source, start, stop)
        if stop == len(source.data):
            end = len(source.data.rstrip())
            raise ReadError("the last clause has no full stop", source.place(end), "Add one.")
        return Sentence(term, source.place(start))

    def term(self, source: Source, start: int, stop: int) -> Term:
        from lark import UnexpectedInput

        text = source.data[start:stop].decode()
        try:
            try:
                _check_size(text)
                tree = grammar("prolog").parse(text)
            except UnexpectedInput as error:
                raise _explain(error, text) from None
            return _Builder(self).build(tree)
        except Malformed as error:
            place = source.place(start + len(text[: error.position].encode()))
            hint = error.hint or _likely_cause(text, error.position)
            raise ReadError(f"syntax error: {error.message}", place, hint) from None


def read_term(text: str, name: str = "<text>", reader: Reader | None = None) -> Term:
    """One term. Its full stop may be left out."""
    source = Source(name, text)
    span = source.sentence(0)
    if span is None:
        raise ReadError(f"{name} is empty")
    if extra := source.sentence(span[1] + 1):
        raise ReadError("one term was expected", source.place(extra[0]), "Join goals with commas.")
    return (reader or Reader()).term(source, *span)


def _check_size(text: str) -> None:
    """Before parsing, which takes much longer than this look at the tokens."""
    if len(text) <= MAX_BRACKETS:
        return
    depth = 0
    for number, token in enumerate(grammar("prolog").lex(text)):
        if token.type != "NUMBER":  # such as 0'(
            depth += (token[-1] in "([{") - (token in (")", "]", "}"))
        if depth > MAX_BRACKETS:
            message = f"brackets may nest at most {MAX_BRACKETS:,} deep"
            raise Malformed(message, token.start_pos or 0, "Use a list, or several facts.")
        if number == MAX_TOKENS:
            message = f"a clause may have at most {MAX_TOKENS:,} tokens"
            raise Malformed(message, 0, "Divide it into several.")


class _Builder:
    """Turns the parse tree of one sentence into a term, from the leaves up."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.named: dict[str, Var] = {}

    def build(self, root: "Tree[Token]") -> Term:
        trees: list[Any] = [root]
        for tree in trees:
            trees += [child for child in tree.children if not isinstance(child, str)]
        built: dict[int, list[Item]] = {}
        for tree in reversed(trees):
            parts = [
                [self.token(child)] if isinstance(child, str) else built.pop(id(child))
                for child in tree.children
            ]
            if tree.data in ("start", "body", "argument", "element"):
                built[id(tree)] = [item for part in parts for item in part]
            else:
                built[id(tree)] = [self.bracketed(str(tree.data), parts)]
        return fold(built[id(root)], self.reader.operators)

    def bracketed(self, kind: str, parts: list[list[Item]]) -> Item:
        """`parts` is the opening token, then runs of items with a separator between each two."""
        opening = parts[0][0]
        terms = [fold(run, self.reader.operators) for run in parts[1::2]]
        if kind == "compound":
            term = compound(str(opening.term), *terms)
            if opening.name in self.reader.operators.infix:
                with suppress(Malformed):  # then the brackets can only hold arguments
                    run = [item for part in parts[1:] for item in part]
                    inner = fold(run, self.reader.operators)
                    return Item(term, opening.position, opening.name, inner)
            return Item(term, opening.position)
        if kind == "list":
            tail = terms.pop() if len(parts) > 3 and parts[-2][0].name == "|" else NIL
            return Item(make_list(terms, tail), opening.position)
        return Item(compound("{}", *terms) if kind == "curly" else terms[0], opening.position)

    def token(self, token: Any) -> Item:
        kind, text, position = token.type, str(token), token.start_pos
        if kind == "FUNCTOR":
            text = text[:-1]
            if text[0].isupper():
                raise Malformed("a predicate name cannot begin with a capital", position)
        if kind == "NUMBER":
            return Item(tokens.number(text, position), position, "")
        if kind == "VARIABLE" or text[0].isupper():
            return Item(Var() if text == "_" else self.named.setdefault(text, Var(text)), position)
        if text[0] not in "'\"`":
            return Item(text, position, text)
        text = tokens.unquote(text, position)
        meaning = {"STRING": self.reader.double_quotes, "CODES": "codes"}.get(kind, "atom")
        if meaning in ("codes", "chars"):
            return Item(make_list(map(ord, text) if meaning == "codes" else text), position)
        return Item(String(text) if meaning == "string" else text, position)


def _explain(error: "UnexpectedInput", text: str) -> Malformed:
    token = getattr(error, "token", None)
    position = error.pos_in_stream or 0
    if token is None and text[position] in "'\"`":
        hint = "Inside quotes, write a quote twice, as in 'o''brien'."
        return Malformed("this quote is not closed", position, hint)
    if token is None:
        curly = "Use plain ' or \" for quotes." if "\u2018" <= text[position] <= "\u201f" else None
        return Malformed(f"unexpected character {text[position]!a}", position, curly)
    if token.type == "$END":
        problem = "a bracket is not closed" if text.strip() else "a full stop stands alone"
        return Malformed(problem, len(text.rstrip()))
    return Malformed(f"unexpected {token}", position)


def _likely_cause(text: str, position: int) -> str | None:
    """Advice on the mistakes that people new to Prolog make most."""
    before = text[:position][-200:]
    if "/*" in text and "*/" not in text[text.rindex("/*") :]:
        return "A comment that starts with /* is never closed."
    for name in re.finditer(r"(?<![\w'])(\w+)\(", text):
        if name[1][0].isupper() and name.start() <= position <= name.end():
            lower = name[1][0].lower() + name[1][1:]
            return (
                f"{name[1]} is a variable, because it begins with a capital. "
                f"Write it in lower case, {lower}(...), or in quotes, '{name[1]}'(...)."
            )
    if re.search(r"\w\s+$", before) and text[position : position + 1] == "(":
        return "Leave no space between a name and its bracket."
    if re.search(r"\)\s*\n\s*$", before):
        return "Does the line above lack its full stop or comma?"
    if re.search(r"\)\.$", text[: position + 1]):
        return "A full stop needs a space or a new line after it."
    if re.search(r"\w *$", before) and re.match(r"\w", text[position:]):
        return "Put a name in quotes if it holds a space or begins with a digit, as in 'New York'."
    return None
