"""Learns Reber's grammar from positives; and an acceptor, which then serves as background."""

import random

import relearn

REBER = {0: "T1 P2", 1: "S1 X3", 2: "T2 V4", 3: "X2 S5", 4: "P3 V5"}
draw = random.Random(0)


def reber_string() -> str:
    text, state = "", 0
    while state in REBER:
        symbol, following = draw.choice(REBER[state].split())
        text, state = text + symbol, int(following)
    return text


print(relearn.Grammar().fit([reber_string() for _ in range(500)]), end="\n\n")

even = relearn.Acceptor(predicate="even").fit(relearn.load("kb/parity.seq"))
print(even, end="\n\n")

# A packet passes if it is signed, and its bits are in that language.
facts = []
for n in range(80):
    bits, is_signed = draw.choices([0, 1], k=6), draw.random() < 0.7
    passes = is_signed and sum(bits) % 2 == 0
    facts += [f"bits(p{n},{bits}).", f"{'pos' if passes else 'neg'}(passes(p{n}))."]
    facts += [f"signed(p{n})."] * is_signed
print(relearn.Mdl().fit(relearn.load(text="\n".join([even.export("prolog"), *facts]))))
