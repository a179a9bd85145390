"""Learn a rule from one family, save it, and apply it to another."""

import tempfile
from pathlib import Path

import relearn

learner = relearn.learner("foil").fit(relearn.load("kb/daughter.pl"))
print(learner)

with tempfile.TemporaryDirectory() as folder:
    learner.save(Path(folder, "daughter.json"))
    model = relearn.load_model(Path(folder, "daughter.json"))

other_family = relearn.load(
    text="""
    parent(una, vera).  parent(una, wim).  female(vera).  female(una).

    % Plain facts of the target are the questions.
    daughter(vera, una).
    daughter(wim, una).
    """
)
for row in model.predictions(other_family).table():
    print(*row, sep="\t")
