"""Trains a spam filter on made-up mail, sees through a disguise, and takes a correction."""

import random
import subprocess
import sys
import tempfile
from email.message import EmailMessage
from pathlib import Path

import relearn

WORDS = {
    "spam": "cheap viagra winner claim prize free offer click lottery pills today your",
    "ham": "meeting agenda lunch report thanks project review draft monday notes today your",
}


def mail(text: str) -> bytes:
    message = EmailMessage()
    message["From"], message["Subject"] = "someone@example.org", "Hello"
    message.set_content(text)
    return message.as_bytes()


draw = random.Random(0)
inbox = [(mail(" ".join(draw.sample(WORDS[kind].split(), 5))), kind) for kind in [*WORDS] * 40]

with tempfile.TemporaryDirectory() as folder:
    mine = relearn.SpamFilter(Path(folder, "spam.sqlite"))
    mine.train(inbox)

    sly = mail("V-I-A-G-R-A and ch3@p p1lls")
    print([clue.token for clue in mine.check(sly).clues])
    command = [sys.executable, "-m", "relearn", "spam", "check", "--pipe", "--store", mine.path]
    print(subprocess.run(command, input=sly, capture_output=True, check=True).stdout.decode())

    raffle = mail("You are the winner of the office lottery: claim your prize")
    print("before:", mine.check(raffle).label)
    mine.correct(raffle, "ham")
    print("after:", mine.check(raffle).label)
