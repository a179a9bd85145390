"""Link prediction: weighted rules whose bodies are paths."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from relearn.errors import DataError, count
from relearn.learners.base import Learner
from relearn.learners.run import Run
from relearn.learners.settings import setting

if TYPE_CHECKING:
    from relearn.data.table_task import TableTask
    from relearn.data.task import Task
    from relearn.models.paths import PathModel


@dataclass(kw_only=True, eq=False, repr=False)
class Paths(Learner):
    """Learns weighted rules for each relation of a graph, which rank the edges that it lacks."""

    name: ClassVar[str] = "paths"

    max_body: int = setting(3, "Most literals in a body.", 1, 3)
    max_clauses: int = setting(400, "Most paths to weigh for each relation.", 1)
    l2: float = setting(1.0, "Draws the weights towards 0.")

    def learn_task(self, task: "Task | TableTask", run: Run) -> "PathModel":
        from relearn.data.graph import Graph
        from relearn.learners.rankings import Ranker, of_graph
        from relearn.models.paths import PathModel, Rules
        from relearn.search.path_rules import RuleSearch, Settings

        task = of_graph(task)
        own = task.program.definitions.values()
        names = [
            d.predicate.name
            for d in own
            if d.predicate.arity == 2 and d.facts.size and d.predicate not in task.ignored
        ]
        wanted = [task.target.name] if task.named_target else names
        if not names or not set(wanted) <= set(names):
            raise DataError(
                "paths learns from plain facts of two arguments, and the target has none"
            )
        edges, seeds = Graph(task.program, names).edges, run.new_seeds(len(names))
        settings = Settings(self.max_body, self.max_clauses, self.l2, self.closed_world)
        found: dict[int, Rules] = {}

        def learn(relation: int) -> None:
            with run.watch.stoppable():
                run.watch.check()
                found[relation] = RuleSearch(
                    edges, relation, settings, seeds[relation], run.watch
                ).learn()
                run.progress(f"{len(found)} of {count(len(wanted), 'relation')}")

        run.workers.map(learn, [*map(names.index, wanted)])
        if len(found) < len(wanted):
            run.notes.append(
                f"There was no time for {count(len(wanted) - len(found), 'relation')}."
            )
        model = PathModel(tuple(names), dict(sorted(found.items())))
        run.evaluate = lambda: Ranker(model, task).on_own_facts()
        return model
