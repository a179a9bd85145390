"""Whether a text has a word, as a pattern."""

from relearn.data.notation import GAPS
from relearn.features.bags import scanned
from relearn.features.letters import LETTERS, is_ideograph, spellings
from relearn.formats.sql.syntax import Dialect, as_text, string

_EDGE = "[^" + "".join(chr(a) + f"-{chr(b)}" * (b > a) for a, b in LETTERS) + "]"


def has_word(stored: str, word: str, dialect: Dialect) -> str:
    """Each letter lists its cases, since SQLite folds only those of ASCII."""
    each = (f"[{found}]" if len(found := spellings(letter)) > 1 else letter for letter in word)
    pattern = word if is_ideograph(word) else f"{_EDGE}{''.join(each)}{_EDGE}"
    text = f"(' ' || {as_text(stored)} || ' ')"
    matching = f"{text} ~ {string(pattern)}"
    if dialect.name == "duckdb":  # where ~ is for the whole text
        matching = f"regexp_matches({text}, {string(pattern)})"
    test = dialect.choose(f"{text} GLOB {string(f'*{pattern}*')}", matching)
    if gaps := [string(gap) for gap in sorted(GAPS) if word in scanned([gap])[0]]:
        test += f" AND lower(trim({as_text(stored)})) NOT IN ({', '.join(gaps)})"
    return test
