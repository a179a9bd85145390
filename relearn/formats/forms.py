"""Which kinds of model can be written in which forms, besides JSON and SQL."""

from relearn.errors import RelearnError
from relearn.formats import export
from relearn.models.acceptor import Automaton
from relearn.models.clauses import ClauseModel
from relearn.models.paths import PathModel
from relearn.models.sequences import SequenceModel
from relearn.models.table_model import TableModel

AnyModel = ClauseModel | TableModel | PathModel | SequenceModel


def no_such_form(model: PathModel | SequenceModel, form: str) -> RelearnError:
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
    if form == "text":
        return model.text() if isinstance(model, PathModel) else str(model)
    if isinstance(model, PathModel) and form == "prolog":
        from relearn.formats.path_records import as_prolog

        return as_prolog(model)
    if form == "dot" and not isinstance(model, PathModel):
        from relearn.formats.dot import model_as_dot

        return model_as_dot(model)
    if isinstance(model, PathModel | SequenceModel):
        raise no_such_form(model, form)
    if form == "equations":
        from relearn.formats.equations import model_as_equations

        return model_as_equations(model)
    if isinstance(model, TableModel) and isinstance(model.predictor, Automaton):
        from relearn.formats.acceptor_clauses import acceptor_as_prolog

        return acceptor_as_prolog(model.predictor, model.target)
    return export.model_as_prolog(model)
