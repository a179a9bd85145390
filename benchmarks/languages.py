"""Regular languages and hidden Markov models, beside AALpy and hmmlearn."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import click
import numpy as np

import relearn
from benchmarks.common import least_time, runs, table

Language = Callable[[str], bool]


def _no_odd_zeros_after_odd_ones(text: str) -> bool:
    return not re.search(r"(?<!1)1(11)*0(00)*(?!0)", text)


# Tomita's seven, each with the states of its least acceptor, not counting the sink.
TOMITA: list[tuple[Language, int]] = [
    (lambda text: "0" not in text, 1),
    (lambda text: text == "10" * (len(text) // 2), 2),
    (_no_odd_zeros_after_odd_ones, 4),
    (lambda text: "000" not in text, 3),
    (lambda text: text.count("0") % 2 == text.count("1") % 2 == 0, 4),
    (lambda text: (text.count("0") - text.count("1")) % 3 == 0, 3),
    (lambda text: bool(re.fullmatch("0*1*0*1*", text)), 4),
]


def every_string(longest: int, alphabet: str = "01") -> list[str]:
    return ["".join(each) for n in range(longest + 1) for each in product(alphabet, repeat=n)]


def random_strings(size: int, longest: int, seed: int, alphabet: str = "01") -> list[str]:
    """Distinct, and at first of lengths that are equally likely."""
    random, found = np.random.default_rng(seed), dict[str, None]()
    while len(found) < size:
        found["".join(random.choice([*alphabet], random.integers(longest + 1)))] = None
    return [*found]


def random_language(states: int, seed: int, alphabet: str = "01") -> Language:
    random = np.random.default_rng(seed)
    moves = [
        dict(zip(alphabet, row, strict=True))
        for row in random.integers(states, size=(states, len(alphabet))).tolist()
    ]
    for state, own in enumerate(moves):  # so that each can be reached
        own[random.choice([*alphabet])] = (state + 1) % states
    final = random.permutation(np.arange(states) % 2 == 0).tolist()

    def accepts(text: str) -> bool:
        state = 0
        for symbol in text:
            state = moves[state][symbol]
        return final[state]

    return accepts


def random_hmm(states: int, symbols: int, seed: int) -> list[np.ndarray]:
    draw = np.random.default_rng(seed).dirichlet
    return [draw(np.ones(states)), draw(np.ones(states), states), draw(np.ones(symbols), states)]


@click.command()
@runs
def acceptors(runs: int) -> None:
    """Learn acceptors from 20,000 strings beside AALpy's two RPNIs, and test on 5,000 others."""
    from aalpy.learning_algs import run_RPNI

    def row(name: str, language: Language) -> Iterator[object]:
        texts = random_strings(25_000, 25, 0)
        texts = np.random.default_rng(0).permutation(np.array(texts, object)).tolist()
        labels, learner = [*map(language, texts)], relearn.Acceptor(jobs=1)
        seconds, _ = least_time(partial(learner.fit, texts[5000:], labels[5000:]), runs + 1)
        pairs = [*zip(map(tuple, texts[5000:]), labels[5000:], strict=True)]
        peer = partial(run_RPNI, automaton_type="dfa", print_info=False)
        theirs, model = min(
            (least_time(partial(peer, [*pairs], algorithm=kind), 1) for kind in ("gsm", "classic")),
            key=lambda each: each[0],
        )

        def says(text: str) -> bool:
            state = model.initial_state
            for symbol in text:
                state = state and state.transitions.get(symbol)
            return bool(state and state.is_accepting)

        yield from (name, learner.model.size.rules, seconds, theirs, f"{theirs / seconds:.0f}")
        yield learner.score(texts[:5000], labels[:5000])
        yield float(np.mean([says(text) == language(text) for text in texts[:5000]]))

    languages = [(f"Tomita {n}", TOMITA[n - 1][0]) for n in range(3, 8)]
    header = "Language, States, Seconds, AALpy's, Ratio, Accuracy, AALpy's"
    table(header, (row(*each) for each in languages))


@click.command()
@runs
def viterbi(runs: int) -> None:
    """Decode with random models beside hmmlearn: one long array, and many short strings."""
    from hmmlearn.hmm import CategoricalHMM

    def row(states: int, sequences: int, length: int) -> Iterator[object]:
        given, theirs = random_hmm(states, 10, 0), CategoricalHMM(states, n_features=10)
        theirs.startprob_, theirs.transmat_, theirs.emissionprob_ = given
        codes = np.random.default_rng(1).integers(10, size=(sequences, length))
        ours, texts = relearn.Hmm.given(*given), ["".join(map(str, each)) for each in codes]
        work = partial(ours.viterbi, codes[0]) if sequences == 1 else partial(ours.predict, texts)
        seconds, found = least_time(work, runs + 1)
        path = found[0] if sequences == 1 else np.array([*found], int).ravel()
        slow, (_, expected) = least_time(
            partial(theirs.decode, codes.reshape(-1, 1), [length] * sequences), runs
        )
        yield from (states, f"{sequences:,} of {length:,}", seconds, slow, f"{slow / seconds:.1f}")
        yield "same" if np.array_equal(path, expected) else "DIFFERENT"

    shapes = [(n, *shape) for shape in ((1, 300_000), (10_000, 30)) for n in (2, 3, 8, 32, 100)]
    table("States, Sequences, Seconds, hmmlearn's, Ratio, Paths", (row(*each) for each in shapes))
