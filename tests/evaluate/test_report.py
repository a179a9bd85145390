"""The report, as a browser shows it."""

import shutil

import numpy as np
import pandas as pd
import pytest

import relearn
from benchmarks.shop import shop
from relearn.learners import CLASSES
from tests.learners.test_contract import reloaded, small
from tests.tables import mixed

MARKUP = "<img src=x onerror=alert(1)></svg>$\\frac{$ & {{7*7}}"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def relational():
    task = relearn.load("kb/trains.pl")
    return relearn.report(relearn.Foil(max_body=2).fit(task), task), "has_car(A,B)"


def many_classes():
    random = np.random.default_rng(0)
    X = pd.DataFrame({MARKUP: (x := random.random(400))})
    y = [f"_{MARKUP}{int(15 * v + random.random()) % 15}" for v in x]
    return relearn.report(relearn.Tree().fit(X, y), X, y), MARKUP


def regression():
    X = mixed()[0]
    return relearn.report(relearn.Boost().fit(X[:200], "size"), X[200:]), "mean absolute error"


def database():
    return relearn.report(
        relearn.Rules().fit(shop(noise=0.1), "churned"), shop(seed=1, noise=0.1)
    ), "last 90 days"


@pytest.mark.parametrize("case", [relational, many_classes, regression, database])
def test_it_opens_with_no_error_and_no_request(browser, tmp_path, case):
    (report, expected), page, events = case(), browser.new_page(), []
    report.save(path := tmp_path / "report.html")
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, events.append)
    page.on("request", lambda request: events.append(request.url))
    page.goto(path.as_uri())
    assert events == [path.as_uri()]
    assert expected in page.inner_text("body") and not page.query_selector("img, script")
    assert page.query_selector_all("svg") and page.query_selector_all("details summary")


@pytest.mark.parametrize("name", CLASSES)
def test_it_knows_its_training_data_for_every_learner(name, tmp_path):
    X, y = mixed(300, noise=0.1, gaps=0.1)
    learner = reloaded(small(name).fit(X[:200], y[:200]), tmp_path)
    parts = slice(199, None, -1), slice(200, None), slice(None)
    assert [relearn.report(learner, X[p][X.columns[::-1]], y[p]).source for p in parts] == [
        "training",
        "held out",
        "mixed",
    ]
    assert "come from held-out data" in relearn.report(learner, X[200:], y[200:]).html()


def test_a_theory_that_was_written_by_hand_has_no_known_source(files):
    [path] = files(theory_pl="eastbound(A) :- has_car(A,B), short(B).")
    assert (
        "not known whether"
        in relearn.report(relearn.load_model(path), relearn.load("kb/trains.pl")).html()
    )
