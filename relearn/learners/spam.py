"""The spam filter as a learner."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from relearn.errors import DataError
from relearn.learners.run import Run
from relearn.learners.settings import setting
from relearn.learners.text_learner import TextLearner, Texts
from relearn.mail.scoring import PRESETS, Wishes

if TYPE_CHECKING:
    from relearn.models.spam import SpamModel


@dataclass(kw_only=True, eq=False, repr=False)
class Spam(TextLearner):
    """Naive Bayes over the few most telling tokens of a message, seen through their disguises."""

    name: ClassVar[str] = "spam"
    always_in_python = True

    preset: str = setting(
        "robinson",
        "Smoothed and fitted to the messages, or Graham's fixed recipe.",
        choices=PRESETS,
    )
    ham_weight: float | None = setting(
        None, "How much more wanted mail counts. If none, it is fitted; 2 for graham.", 0.01, 100
    )
    telling: int | None = setting(None, "Tokens that decide. If none, 30; 15 for graham.", 1, 1000)

    def positive_among(self, classes: list[str]) -> str | None:
        from relearn.mail.mailboxes import spam_among

        return spam_among(classes)

    def learn_texts(self, data: Texts, run: Run) -> "SpamModel":
        from relearn.mail.tuning import Lesson, counted, spacing, tuned
        from relearn.models.spam import SpamModel, message_tokens

        (target, labels), lessons = data.labels, list[Lesson]()
        if target.outputs != 2:
            hint = "Name the spam with --positive." if target.outputs > 2 else None
            raise DataError("spam learns from two classes: spam and wanted mail", hint=hint)
        is_spam, weights = (labels == target.positive_class).tolist(), data.weights.tolist()
        with run.watch.stoppable():
            # In no order, so that a run that is stopped has seen both kinds.
            for row in run.random.permutation(len(labels)).tolist():
                lessons.append(Lesson(message_tokens(data.values[row]), is_spam[row], weights[row]))
                run.watch.check()
        known, totals = counted(lessons)
        wishes = Wishes(*map(self.checked_params().__getitem__, Wishes._fields[:3]))
        recipe = wishes.recipe()
        with run.watch.stoppable():
            sample = lessons[:: spacing(sum(len(lesson.tokens) for lesson in lessons))]
            recipe = tuned(wishes, sample, known, totals, run.watch.check)
        return SpamModel(recipe, known, totals, target.positive_class)
