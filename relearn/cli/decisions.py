"""The commands that put a model to use: curves, thresholds, campaigns and the report."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from relearn import api
from relearn.cli import console, options, shared
from relearn.errors import SettingError, count, printable

if TYPE_CHECKING:
    from relearn.metrics.curves import Curves
    from relearn.metrics.profits import Terms

_TERMS = "gain", "unit_cost", "fixed_cost", "budget"
_terms = options.together(
    click.option("--gain", type=float, metavar="AMOUNT", help="What a response brings."),
    click.option("--unit-cost", type=float, metavar="AMOUNT", help="Of one contact."),
    click.option("--fixed-cost", type=float, metavar="AMOUNT", help="Of the campaign as a whole."),
    click.option("--budget", type=float, metavar="AMOUNT", help="For both costs together."),
)
_label = click.option(
    "--class",
    "label",
    metavar="VALUE",
    help="The class to rank by. By default the positive one of two.",
)


def _terms_of(given: dict[str, Any]) -> "Terms":
    from relearn.metrics.profits import Terms

    if given.get("gain") is None:
        raise SettingError("a profit needs the gain of a response", hint="Give it with --gain.")
    return Terms(**{name: value for name, value in given.items() if value is not None})


@click.command()
@options.model
@options.sources
@click.option("--with", "others", multiple=True, metavar="MODEL", help="Another model. Repeatable.")
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    type=click.Choice(["roc", "pr", "gain", "lift", "profit"]),
    help="By default all. Repeatable.",
)
@_label
@_terms
@options.output("A picture as .png or .svg, or the points as .csv.")
@options.as_json
def curves(
    model_path: str,
    sources: tuple[str, ...],
    others: tuple[str, ...],
    kinds: tuple[str, ...],
    label: str | None,
    output: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Show ROC, precision-recall, gain, lift and profit on labelled examples."""
    terms = (
        _terms_of(given)
        if "profit" in kinds or any(x is not None for x in given.values())
        else None
    )
    models = {path: api.load_model(path) for path in (model_path, *others)}
    task = shared.load(sources, for_model=models[model_path])
    is_table = str(output).lower().endswith(".csv")
    check = partial(options.check_output, is_csv=True) if is_table else options.check_picture
    check(output, [*models, *task.files])
    target: Any = models[model_path].model.target
    if label is None and len(getattr(target, "texts", ())) == 2:
        label = target.texts[target.positive_class]
        console.say(f"Ranked by the chance of {printable(label)}.")
    is_clear = len({Path(path).stem for path in models}) == len(models)
    found = {
        Path(path).stem if is_clear else path: api.curves(each, task, label=label)
        for path, each in models.items()
    }
    kinds = kinds or ("roc", "pr", "gain", "lift", *["profit"] * bool(terms))
    _show_curves(found, kinds, terms, as_json)
    if is_table:
        rows = (
            [name, kind, *pair]
            for name, own in found.items()
            for kind, xy in _points(own, kinds, terms).items()
            for pair in zip(*xy, strict=True)
        )
        shared.write_csv(["model", "curve", "x", "y"], rows, output)
    elif output:
        api.plot(found, kinds, terms).save(output)


def _points(own: "Curves", kinds: Sequence[str], terms: "Terms | None") -> dict[str, Any]:
    return {kind: [x.tolist() for x in own.points(kind, terms)] for kind in kinds if own.is_defined}


def _show_curves(
    found: "dict[str, Curves]", kinds: Sequence[str], terms: "Terms | None", as_json: bool
) -> None:
    if as_json:
        figures = (
            {"model": name, "auc": own.auc, "pr_auc": own.pr_auc, "deciles": own.deciles(terms)}
            | _points(own, kinds, terms)
            for name, own in found.items()
        )
        shared.print_json({"models": [*figures]})
    else:
        texts = (f"{name}\n" * (len(found) > 1) + own.text(terms) for name, own in found.items())
        console.show("\n\n".join(texts))


@click.command()
@options.model
@options.any_sources
@options.deciding
@click.option(
    "--calibrate", type=click.Choice(["sigmoid", "isotonic"]), help="Fit the probabilities."
)
@options.output("Save the changed model here.", "MODEL", required=True)
@options.as_json
def decide(
    model_path: str, sources: tuple[str, ...], output: str, as_json: bool, **given: Any
) -> None:
    """Give a model other costs or a threshold, chosen on examples that it has not seen."""
    learner = api.load_model(model_path)
    task = shared.load(sources, for_model=learner) if sources else None
    options.check_output(output, [model_path, *(task.files if task else ())])
    changed = learner.deciding(task, **options.divided(given)[1])
    changed.save(output)
    if as_json:
        scores = changed.test(task).as_dict() if task else {}
        shared.print_json(
            {"threshold": getattr(getattr(changed.model, "decision", None), "threshold", None)}
            | scores
        )
    else:
        text = getattr(changed.model, "decision_text", str)() or str(changed)
        console.show("\n\n".join([text, *([str(changed.test(task))] if task else ())]))


@click.command()
@options.model
@options.sources
@_terms
@_label
@click.option(
    "--rfm", metavar="R,F,V", help="Columns of recency, frequency and value, as a baseline."
)
@options.output("Write the list to contact, as CSV.")
@options.as_json
def campaign(
    model_path: str,
    sources: tuple[str, ...],
    label: str | None,
    rfm: str | None,
    output: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Find the most profitable customers to contact, and how many."""
    terms, learner = _terms_of(given), api.load_model(model_path)
    task = shared.load(sources, for_model=learner)
    options.check_output(output, [model_path, *task.files], is_csv=True)
    columns = [name.strip() for name in rfm.split(",")] if rfm else []
    found = api.campaign(learner, task, terms=terms, rfm=columns, label=label)
    _finish(found, output, as_json)


@click.command()
@options.sources
@click.option(
    "--offer",
    "offers",
    multiple=True,
    required=True,
    type=(str, str),
    metavar="MODEL TERMS",
    help="A campaign, as: cards.json gain=45,unit_cost=1,fixed_cost=0,budget=900. Repeatable.",
)
@click.option("--cap", default=1, show_default=True, help="Most contacts for one customer.")
@options.output("Write the contacts, as CSV.")
@options.as_json
def campaigns(
    sources: tuple[str, ...],
    offers: tuple[tuple[str, str], ...],
    cap: int,
    output: str | None,
    as_json: bool,
) -> None:
    """Share customers among several campaigns, for the most expected profit."""
    named: dict[str, Any] = {}
    for path, text in offers:
        pairs = {
            k.strip().replace("-", "_"): v
            for k, _, v in (part.partition("=") for part in text.split(","))
        }
        if odd := pairs.keys() - set(_TERMS):
            raise SettingError(f"{min(odd)} is not a term", hint=f"They are {', '.join(_TERMS)}.")
        name = Path(path).stem + f" {len(named) + 1}" * (Path(path).stem in named)
        named[name] = api.load_model(path), _terms_of({k: click.FLOAT(v) for k, v in pairs.items()})
    task = shared.load(sources, for_model=next(iter(named.values()))[0])
    options.check_output(output, [*(path for path, _ in offers), *task.files], is_csv=True)
    _finish(api.campaigns(named, task, cap), output, as_json)


def _finish(found: Any, output: str | None, as_json: bool) -> None:
    console.warn(found.prospects.warnings)
    shared.show(found, as_json)
    if output:
        rows = found.table()
        shared.write_csv(rows[0], rows[1:], output)
        console.say(f"Wrote {count(len(rows) - 1, 'contact')} to {output}.")


@click.command()
@options.model
@options.sources
@options.output("Write to this file.", "FILE.html", required=True)
@options.as_json
def report(model_path: str, sources: tuple[str, ...], output: str, as_json: bool) -> None:
    """Write one HTML page on a model and labelled examples."""
    from relearn.evaluate.report import SOURCES

    learner = api.load_model(model_path)
    task = shared.load(sources, for_model=learner)
    options.check_output(output, [model_path, *task.files])
    found = api.report(learner, task)
    console.warn(found.warnings)
    found.save(output)
    console.say(f"Wrote {output}. {SOURCES[found.source]}")
    if as_json:
        shared.print_json(found.as_dict())


COMMANDS = report, curves, decide, campaign, campaigns
