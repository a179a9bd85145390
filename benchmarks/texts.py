"""Word features beside scikit-learn, and the spam filter on public messages."""

import random
import re
import statistics
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import click
import numpy as np

import relearn
from benchmarks import peers
from benchmarks.common import data, existing, least_time, runs, table
from relearn.data.texts import whole
from relearn.mail.mailboxes import letters
from relearn.mail.messages import as_text

mail = click.option(
    "--mail", required=True, type=existing, help="The SpamAssassin corpus, in its five folders."
)
DISGUISES: dict[str, Callable[[str], str]] = {
    "F-R-E-E": lambda word: "-".join(word.upper()),
    "f r e e": " ".join,
    "Fr33 V|@gr@": lambda word: word.lower().translate(str.maketrans("aeilost", "@3|10$7")),
    "fr.ee": lambda word: f"{word[: len(word) // 2]}.{word[len(word) // 2 :]}",
    "frrree": lambda word: word[:2] + word[1] * 2 + word[2:],
    "Cyrillic": lambda word: word.lower().translate(
        str.maketrans("aeoc", "\u0430\u0435\u043e\u0441")
    ),
}


def corpora(data: Path, mail: Path) -> dict[str, tuple[list[str], np.ndarray]]:
    short, long = relearn.load(data / "tables/sms-spam").table, [*letters(mail, [])]
    return {
        "SMS": (whole(short, ["c2"]).tolist(), whole(short, ["c1"]) == "spam"),
        "SpamAssassin": (
            [as_text(x.data) for x in long],
            np.array([x.label == "spam" for x in long]),
        ),
    }


def disguised(learner: relearn.Spam, text: str, disguise: Callable[[str], str]) -> str:
    """Wherever the body has one of the ten words that speak most for spam."""
    head, mark, body = (
        text.partition("\n\n")
        if "\N{RIGHT-POINTING DOUBLE ANGLE QUOTATION MARK} " in text
        else ("", "", text)
    )
    clues = learner.model.predictor.verdict(text).clues
    words = [c.token for c in clues if c.log_odds > 0 and c.token.isalnum() and len(c.token) > 1][
        :10
    ]
    return (
        head
        + mark
        + re.sub(r"\w+", lambda w: disguise(w[0]) if w[0].lower() in words else w[0], body)
    )


def attacks(learner: relearn.Spam, train: list[str], seed: int) -> dict[str, Callable[[str], str]]:
    draw = random.Random(seed)
    seen = Counter(word for text in train for word in set(re.findall(r"\b[a-z]+\b", text.lower())))
    pools = {
        "200 new words": ["".join(draw.choices("bcdfgklmnprstaeiou", k=8)) for _ in range(5000)],
        "200 words seen in 1 or 2 messages": sorted(w for w in seen if seen[w] <= 2),
        "200 words seen in up to 10": sorted(w for w in seen if seen[w] <= 10),
    }

    def padded(pool: list[str], text: str) -> str:
        return f"{text}\n{' '.join(draw.sample(pool, 200))}"

    tails = {name: partial(padded, pool) for name, pool in pools.items()}
    return tails | {name: partial(disguised, learner, disguise=f) for name, f in DISGUISES.items()}


@click.command()
@data
@mail
@click.option("--seed", default=0, show_default=True)
def spam(data: Path, mail: Path, seed: int) -> None:
    """Ten folds; then the change in the spam that is caught, in points, under each attack."""
    from sklearn.model_selection import StratifiedKFold

    columns = []
    for texts, is_spam in corpora(data, mail).values():
        X, said, caught = np.array(texts, object), np.empty((2, len(texts)), bool), Counter[str]()
        for train, test in StratifiedKFold(10, shuffle=True, random_state=seed).split(X, is_spam):
            learner = relearn.Spam().fit(X[train], is_spam[train])
            said[0, test] = learner.predict(X[test])
            said[1, test] = (
                relearn.Spam(preset="graham").fit(X[train], is_spam[train]).predict(X[test])
            )
            for name, attack in attacks(learner, X[train], seed).items():
                caught[name] += learner.predict([*map(attack, X[test][is_spam[test]])]).sum()
        own = {}
        for name, each in zip(("", ", graham"), said, strict=True):
            own[f"Accuracy{name}"] = f"{(each == is_spam).mean():.2%}"
            own[f"False positives{name}"] = f"{each[~is_spam].sum()} of {(~is_spam).sum():,}"
        own["Spam caught"] = f"{(plain := said[0, is_spam].mean()):.1%}"
        columns.append(
            own | {k: f"{100 * (n / is_spam.sum() - plain):+.1f}" for k, n in caught.items()}
        )
    table("Figure, SMS, SpamAssassin", ([name, *(c[name] for c in columns)] for name in columns[0]))


@click.command()
@mail
@runs
def delivery(mail: Path, runs: int) -> None:
    """Time whole commands of the filter, with the corpus in its store."""
    with tempfile.TemporaryDirectory() as scratch:

        def seconds(*words: object) -> float:
            return peers.timed(
                [peers.RELEARN, "spam", *words, "--store", Path(scratch, "f")]
            ).seconds

        rows = [("Train on all", seconds("train", mail))]
        files = sorted((Path(x.name) for x in letters(mail, [])), key=lambda f: f.stat().st_size)
        for name, file in ("a median", files[len(files) // 2]), ("the longest", files[-1]):
            rows.append(
                (
                    f"Check {name} message",
                    statistics.median(seconds("check", file) for _ in range(runs)),
                )
            )
        table("Command, Seconds", [*rows, ("Correct one", seconds("correct", "--spam", files[9]))])


@click.command()
@data
@mail
@runs
def words(data: Path, mail: Path, runs: int) -> None:
    """Count every word of each text, beside scikit-learn's CountVectorizer."""
    import pandas as pd
    from sklearn.feature_extraction.text import CountVectorizer

    def row(name: str, texts: list[str], ngrams: int, least: int) -> Iterator[object]:
        ours = relearn.Features(words="counts", ngrams=ngrams, min_texts=least, max_words=10**9)
        theirs = CountVectorizer(ngram_range=(1, ngrams), min_df=least)
        slow = least_time(partial(theirs.fit_transform, texts), min(runs, 3))[0]
        yield from (name, ngrams, least, slow)
        for X in texts, pd.DataFrame({"text": texts}):
            yield f"{slow / least_time(partial(ours.fit_transform, X), runs)[0]:.1f}"
        slow = least_time(partial(theirs.transform, texts), min(runs, 3))[0]
        yield f"{slow / least_time(partial(ours.fit(texts).transform, texts), runs)[0]:.1f}"

    found = corpora(data, mail).items()
    rows = (
        row(name, texts, *own) for name, (texts, _) in found for own in ((1, 1), (1, 2), (2, 2))
    )
    table(
        "Texts, ngrams, min_texts, CountVectorizer s, Ratio on a list, On a frame, Transform alone",
        rows,
    )
