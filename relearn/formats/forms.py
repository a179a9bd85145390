"""Which kinds of model can be written in which forms, besides JSON and SQL."""

from typing import TYPE_CHECKING, TypeAlias

from relearn.errors import RelearnError
from relearn.formats import export
from relearn.models.clauses import ClauseModel

if TYPE_CHECKING:  # `learn` prints clauses through here, and should load no more than it needs
    from relearn.models.paths import PathModel
    from relearn.models.sequences import SequenceModel
    from relearn.models.table_model import TableModel

AnyModel: TypeAlias = "ClauseModel | TableModel | PathModel | SequenceModel"


def no_such_form(model: "PathModel | SequenceModel", form: str) -> RelearnError:
    from relearn.models.paths import PathModel

    if isinstance(model, PathModel):
        hint = "Choose text, prolog or json."
        return RelearnError(f"weighted rules have no form as {form}", hint=hint)
    return RelearnError(
        f"a model of sequences has no form as {form}", hint="Choose text, dot or json."
    )


def model_as(model: AnyModel, form: str) -> str:
    if form not in ("text", "prolog", "dot", "equations"):
        hint = "Choose text, prolog, sql, equations, dot or json."
        raise RelearnError(f"cannot export as {form}", hint=hint)
    if form == "prolog":
        return _as_prolog(model)
    from relearn.models.paths import PathModel
    from relearn.models.table_model import TableModel

    if form == "text":
        return model.text() if isinstance(model, PathModel) else str(model)
    if form == "dot" and not isinstance(model, PathModel):
        from relearn.formats.dot import model_as_dot

        return model_as_dot(model)
    if not isinstance(model, ClauseModel | TableModel):
        raise no_such_form(model, form)
    from relearn.formats.equations import model_as_equations

    return model_as_equations(model)


def _as_prolog(model: AnyModel) -> str:
    if isinstance(model, ClauseModel):
        return export.model_as_prolog(model)
    from relearn.models.table_model import TableModel

    if isinstance(model, TableModel):
        from relearn.formats.acceptor_clauses import acceptor_as_prolog
        from relearn.formats.rule_export import rules_as_prolog
        from relearn.models.acceptor import Automaton

        if isinstance(model.predictor, Automaton):
            return acceptor_as_prolog(model.predictor, model.target)
        return rules_as_prolog(model)
    from relearn.formats.path_records import as_prolog
    from relearn.models.paths import PathModel

    if isinstance(model, PathModel):
        return as_prolog(model)
    raise no_such_form(model, "prolog")
