"""SWI-Prolog as the judge of what text means and of what clauses prove."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from relearn.logic.clauses import Clause
from relearn.logic.terms import String, Struct, Term, Var, variables
from relearn.logic.writer import write

_JUDGE = Path(__file__).with_name("judge.pl")


def flattened(term: Term) -> list[object]:
    """A term in prefix order, in the form that judge.pl prints."""
    numbers = {variable: n for n, variable in enumerate(variables(term))}
    parts: list[object] = []
    pending = [term]
    while pending:
        part = pending.pop()
        if isinstance(part, Struct):
            parts.append([part.name, len(part.args)])
            pending += reversed(part.args)
        elif isinstance(part, Var | String):
            parts.append({"var": numbers[part]} if isinstance(part, Var) else {"string": part.text})
        else:
            parts.append({"float": part} if isinstance(part, float) else part)
    return parts


@dataclass(frozen=True)
class Swi:
    program: str = "swipl"

    def run(self, goal: str, **files: str) -> list[str]:
        """The lines that a goal of judge.pl prints. Each keyword makes a file `NAME.pl`."""
        with tempfile.TemporaryDirectory() as folder:
            for name, text in files.items():
                Path(folder, f"{name}.pl").write_text(text + "\n", encoding="utf-8")
            command = [self.program, "-q", "-g", f"judge:({goal})", "-t", "halt", str(_JUDGE)]
            done = subprocess.run(
                command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
            )
        if not done.stdout.endswith("done\n"):
            raise RuntimeError(f"SWI-Prolog did not finish {goal}:\n{done.stderr[-2000:]}")
        return done.stdout.split("\n")[:-2]

    def terms(self, text: str) -> list[list[object]]:
        """The flattened terms of a text."""
        return [json.loads(line) for line in self.run("print_terms('text.pl')", text=text)]

    def answers(self, program: str, goals: Sequence[str]) -> list[list[object]]:
        """For each goal, flattened: the list of its instances, or `error(Kind)`."""
        text = "\n".join(f"({goal})." for goal in goals)
        lines = self.run("print_answers('program.pl', 'goals.pl')", program=program, goals=text)
        return [json.loads(line) for line in lines]

    def proved(self, background: Path, program: str, examples: Sequence[Term]) -> list[bool]:
        goal = f"print_proved({write(str(background.resolve()))}, 'program.pl', 'examples.pl')"
        (line,) = self.run(goal, program=program, examples=_facts(examples))
        return [digit == "1" for digit in line]

    def covered(
        self, background: Path, clauses: Sequence[Clause], examples: Sequence[Term]
    ) -> list[str]:
        """For each clause by itself, a 0 or 1 for each example."""
        goal = f"print_covered({write(str(background.resolve()))}, 'clauses.pl', 'examples.pl')"
        return self.run(goal, clauses="\n".join(map(str, clauses)), examples=_facts(examples))


def _facts(terms: Sequence[Term]) -> str:
    return "\n".join(f"{write(term)} ." for term in terms)
