"""Whether a text has a word, in Prolog."""

from collections.abc import Iterable

from relearn.errors import RelearnError
from relearn.features.letters import LETTERS, spellings
from relearn.features.words import Word
from relearn.logic.clauses import Clause
from relearn.logic.terms import Var, compound, conjunction

_HAS_WORD = """\
% A word is a run of letters and digits, in any case. An ideograph is one by itself.
has_word(Text, Word) :-
    atom_codes(Text, Codes), atom_codes(Word, [First|Rest]),
    (   word_letter(First)
    ->  append(_, [Before|After], [32|Codes]), \\+ word_letter(Before),
        word_spelt([First|Rest], After)
    ;   memberchk(First, Codes)
    ), !.
word_spelt([], Codes) :- \\+ (Codes = [Next|_], word_letter(Next)).
word_spelt([L|Ls], [C|Cs]) :- ( C == L -> true ; word_case(C, L) ), word_spelt(Ls, Cs).
word_letter(C) :- word_letters(First, Last), C >= First, C =< Last, !.
:- dynamic word_case/2."""


def definitions(words: Iterable[str]) -> list[str]:
    """Of `has_word(Text, Word)`, for these words."""
    if not (letters := sorted(set("".join(words)))):
        return []
    cases = (f"word_case({ord(c)}, {ord(x)})." for x in letters for c in spellings(x) if c != x)
    ranges = (f"word_letters({first}, {last})." for first, last in LETTERS)
    return ["", _HAS_WORD, *cases, *ranges]


def valued(word: Word, cell: str, name: str) -> Clause:
    if not word.is_plain:
        hint = "Only the presence of single words, with no stemming, is exported."
        raise RelearnError(f"{name} has no exact form in Prolog", hint=hint)
    row, text, value = Var(), Var(), Var()
    tests = [compound(cell, row, word.reading.column, text), compound("has_word", text, word.term)]
    then = compound("->", conjunction(tests), compound("=", value, 1))
    return Clause(compound(cell, row, name, value), (compound(";", then, compound("=", value, 0)),))
