"""Words as features: against scikit-learn, through every learner, and in exports."""

import json
import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import Stemmer
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.feature_selection import r_regression
from sklearn.naive_bayes import BernoulliNB

import relearn
from benchmarks.exports import cells_as_facts, rows_agree, swi_agrees_on_rows
from relearn.features import bags
from relearn.features.letters import IDEOGRAPHS, LETTERS
from relearn.learners import CLASSES
from tests.learners.test_contract import reloaded, small
from tests.tables import mixed

FILLER = [
    "the",
    "parcel",
    "came",
    "on",
    "a",
    "monday",
    "and",
    "was",
    "left",
    "by",
    "my",
    "door",
    "with",
    "some",
    "running",
    "notes",
]
FILLER += [f"w{n}" for n in range(60)]


def reviews(seed=0, size=300, keys=("broken", "größe")):
    """Bad if the text has one of the keys, unless the price is low."""
    random = np.random.default_rng(seed)
    has, price = random.random(size) < 0.5, random.integers(100, size=size)
    texts = []
    for is_there in has:
        words = [*random.choice(FILLER, 8)]
        key = str(random.choice(keys))
        words.insert(random.integers(9), key if is_there else f"un{random.choice(FILLER)}")
        texts.append(str(random.choice([" ", ", ", "!\n", " — "])).join(words).capitalize())
    X = pd.DataFrame({"review": texts, "price": price, "shop": random.choice([*"abc"], size)})
    X.loc[::29, "price"] = np.nan
    return X, np.where(has & (X["price"].fillna(50) > 20), "bad", "good")


def by_term(maker, texts):
    names = (re.search('"(.*)"', name)[1] for name in maker.get_feature_names_out())
    return pd.DataFrame(maker.transform(texts).toarray(), columns=[*names]).sort_index(axis=1)


@given(st.lists(st.text("aB_1é Ж.\n漢の😀\ud800—\0", max_size=12), max_size=6), st.integers(1, 30))
def test_the_scanner_finds_what_a_pattern_does(texts, batch):
    letters = "".join(f"{chr(a)}-{chr(b)}" for a, b in LETTERS)
    pattern = f"[{letters}]+|[{chr(IDEOGRAPHS[0])}-{chr(IDEOGRAPHS[1])}]"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bags, "_BATCH", batch)
        words, found, bounds = bags.scanned(texts)
    for n, text in enumerate(texts):
        own = [words[k] for k in found[bounds[n] : bounds[n + 1]]]
        assert own == re.findall(pattern, text.lower())


@pytest.mark.parametrize("ngrams", [1, 3])
@pytest.mark.parametrize("words", ["presence", "counts", "tfidf"])
def test_the_matrix_is_that_of_scikit_learn(words, ngrams):
    old, new = (reviews(seed)[0]["review"].tolist() for seed in (0, 1))
    ours = relearn.Features(words=words, ngrams=ngrams, stop_words=["the", "A"]).fit(old)
    theirs = (TfidfVectorizer if words == "tfidf" else CountVectorizer)(
        token_pattern=r"\w+",
        ngram_range=(1, ngrams),
        min_df=2,
        stop_words=["the", "a"],
        binary=words == "presence",
    ).fit(old)
    found = by_term(ours, [*new, ""])
    assert [*found] == [*theirs.get_feature_names_out()]
    assert np.allclose(found, theirs.transform([*new, ""]).toarray())
    assert (ours.fit_transform(old) != ours.transform(old)).nnz == 0


def test_stems_and_the_english_list():
    maker = relearn.Features(stem="english", stop_words="english, door", words="counts")
    texts = ["The runner runs and is running", "She ran to the door, not running", "not a door"]
    assert Stemmer.Stemmer("english").stemWord("running") == "run"
    assert by_term(maker.fit(texts), texts).to_dict("list") == {"not": [0, 1, 1], "run": [2, 1, 0]}
    with pytest.raises(relearn.RelearnError, match="Did you mean english"):
        relearn.Features(stem="englsh").fit(texts)


@pytest.mark.parametrize("task", ["classify", "regress"])
def test_words_are_chosen_by_association_or_frequency(task):
    X, y = reviews()
    texts, y = X["review"].tolist(), (y == "bad") * 1.5
    every = by_term(relearn.Features().fit(texts), texts)
    merits = pd.Series(r_regression(every, y) ** 2, every.columns)
    chosen = by_term(relearn.Features(max_words=5, task=task).fit(texts, y), texts)
    assert np.allclose(merits[chosen.columns].nlargest(), merits.nlargest())
    common = relearn.Features(max_words=5, select_words="frequency").fit(texts, y)
    assert by_term(common, texts).sum().sum() == every.sum().nlargest().sum()


def test_bayes_on_words_is_bernoulli_bayes():
    (X, y), new = reviews(), reviews(1)[0]["review"].tolist()
    maker = relearn.Features().fit(texts := X["review"].tolist())
    theirs = BernoulliNB(alpha=0.25).fit(maker.transform(texts), y)
    expected = theirs.predict_proba(maker.transform(new))
    assert np.allclose(relearn.Bayes().fit(texts, y).predict_proba(new), expected)


@pytest.mark.parametrize("name", CLASSES)
def test_every_learner_uses_words_beside_other_columns(name, tmp_path):
    learner, (X, y) = small(name).fit(*reviews()), reviews(1)
    assert learner.score(X, y) > 0.8
    assert np.allclose(reloaded(learner, tmp_path).predict_proba(X), learner.predict_proba(X))
    assert learner.explain(X, 3).prediction == learner.predict(X)[2]


@pytest.mark.parametrize("name", ["tree", "rules", "bayes", "boost"])
def test_a_sparse_matrix_gives_the_model_of_the_dense_one(name):
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 6)).round(1) * (random.random((300, 6)) < 0.3)
    y, X[::17, 1] = X[:, 0] + X[:, 1] > 0.1, np.nan
    dense, thin = (small(name).fit(each, y) for each in (X, sparse.csr_array(X)))
    assert np.allclose(thin.predict_proba(sparse.csr_array(X)), dense.predict_proba(X))


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *((name, {}) for name in ("bayes", "logistic", "perceptron", "rules")),
        ("tree", {"max_depth": 9}),
        ("forest", {"trees": 2, "max_depth": 9}),
        ("boost", {"rounds": 2}),
        ("knn", {"k": 1, "scale": "standard"}),
        ("mlp", {"hidden": "4", "epochs": 1}),
        ("cascor", {"units": 1}),
        ("rbf", {"k": 4, "scale": "standard"}),
        ("lvq", {"k": 4, "scale": "standard", "epochs": 2}),
    ],
)
def test_many_words_make_no_dense_matrix(name, settings):
    random = np.random.default_rng(0)
    texts = [" ".join(f"w{n}" for n in row) for row in random.integers(4000, size=(30_000, 4))]
    X = pd.DataFrame({"text": texts, "x": random.random(len(texts))})
    y = X["text"].str.contains("w11") ^ (X["x"] > 0.9)
    learner = relearn.learner(name, max_words=4000, **settings).fit(X[:400], y[:400])
    tracemalloc.start()
    learner.fit(X, y).predict(X[:2000])
    peak, _ = tracemalloc.get_traced_memory()[1], tracemalloc.stop()
    assert peak < len(X) * len(learner.model.schema.columns) / 2 > 55e6  # half a byte a cell


def thin_table(seed):
    """Columns from nearly empty to full, with gaps and signs."""
    random = np.random.default_rng(seed)
    X = random.integers(-2, 5, (600, 30)) * (random.random((600, 30)) < np.geomspace(0.005, 1, 30))
    signal = X[:, 8:26] @ random.normal(size=18) + random.normal(size=600)
    return np.where(random.random(X.shape) < 0.01, np.nan, X), signal


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("name", ["forest", "boost", "adaboost", "rules"])
def test_thin_columns_give_the_model_that_full_ones_do(name, classes):
    if not (classes or relearn.learner(name).regresses):
        return
    X, y = thin_table(classes)
    y = np.digitize(y, [0, 2][: classes - 1]) if classes else y
    weights = np.random.default_rng(0).integers(1, 4, len(y)) / 4
    thin, full = (relearn.learner(name).fit(each, y, weights) for each in (sparse.csr_array(X), X))
    assert str(thin) == str(full)
    assert np.array_equal(thin.predict(sparse.csr_array(X)), full.predict(X))


def test_sparse_neighbours_are_the_nearest_and_are_saved(tmp_path):
    from sklearn.neighbors import KNeighborsRegressor

    (X, y), (new, _) = thin_table(0), thin_table(1)
    X, new = (np.nan_to_num(a) * np.random.default_rng(2).random(a.shape) for a in (X, new))
    learner = relearn.Knn(k=3, scale="none", votes="uniform").fit(sparse.csr_array(X), y)
    assert sparse.issparse(learner.model.predictor.points)
    learner.save(tmp_path / "m.json")
    found = relearn.load_model(tmp_path / "m.json").predict(new)
    assert np.allclose(found, KNeighborsRegressor(3).fit(X, y).predict(new), atol=1e-5)


def test_idle_text_does_not_drown_the_other_columns():
    (X, y), (new, labels) = mixed(), mixed(seed=1)
    with_text = [d.assign(note=reviews(n, len(d))[0]["review"]) for n, d in enumerate((X, new))]
    learner = relearn.Bayes().fit(with_text[0], y)
    assert len(learner.model.schema.features) < 5
    assert learner.score(with_text[1], labels) > relearn.Bayes().fit(X, y).score(new, labels) - 0.02


def test_names_are_not_text_unless_that_is_said():
    X, y = reviews()
    X["who"] = [f"Smith{n}, Mr. John {label.title()}" for n, label in enumerate(y)]
    assert "who" not in str(relearn.Tree().fit(X, y))
    assert 'who has "' in str(relearn.Tree(text="who").fit(X, y))
    assert " has " not in str(relearn.Tree(text="none").fit(X, y))
    with pytest.raises(relearn.RelearnError, match="Did you mean review"):
        relearn.Tree(text="reviw").fit(X, y)
    with pytest.raises(relearn.RelearnError, match="lacks review"):
        relearn.Tree().fit(X, y).predict(X.drop(columns="review"))


def awkward_reviews():
    keys = "größe", "漢", "a_1", "σοφός"
    learner = relearn.Tree(prune=False).fit(*reviews(size=600, keys=keys))
    assert all(f'has "{key}"' in str(learner) for key in (*keys[:3], "σοφόσ"))
    odd = [
        "GRÖßE",
        "größer",
        "x漢y",
        "a_12",
        "'a_1'",
        None,
        "N/A",
        "ΣΟΦΌΣ😀",
        "[*]größe\\",
        "漢größe",
    ]
    X = reviews(1, keys=keys)[0]
    X.loc[: len(odd) - 1, "review"], X.loc[: len(odd) - 1, "price"] = odd, 50
    return learner, X


def test_sql_predicts_the_same(judge):
    learner, X = awkward_reviews()
    assert rows_agree(judge, learner, X, learner.predict(X))


def test_prolog_predicts_the_same(swi):
    learner, X = awkward_reviews()
    assert swi_agrees_on_rows(swi, learner, X, learner.predict(X))


@pytest.mark.parametrize("form", ["sql", "prolog"])
def test_stems_are_not_exported(form):
    with pytest.raises(relearn.RelearnError, match="no exact form"):
        relearn.Tree(stem="english").fit(*reviews()).export(form)


def test_a_damaged_word_is_refused(tmp_path):
    record = json.loads(relearn.Tree().fit(*reviews()).export("json"))
    record["model"]["features"][0]["text"] = 1
    (tmp_path / "m.json").write_text(json.dumps(record))
    with pytest.raises(relearn.RelearnError, match="damaged"):
        relearn.load_model(tmp_path / "m.json")


def help_desk(seed=0, size=200):
    """A customer leaves over a refund, or a fragile plan. Later tickets give the label away."""
    random, day = np.random.default_rng(seed), pd.Timestamp("2024-06-01")
    tickets, plans = reviews(seed, 2 * size, ["refund"])[0], reviews(9, 40, ["fragile"])[0]
    tickets = tickets[["review"]].assign(
        customer_id=random.integers(size, size=2 * size),
        opened=day - pd.to_timedelta(random.integers(-150, 150, 2 * size), "D"),
    )
    plans = pd.DataFrame({"id": range(40), "terms": plans["review"].where(plans.index < 12, "")})
    plans.loc[12:, "terms"] = reviews(8, 40, ["plain"])[0]["review"][12:]
    customers = pd.DataFrame({"id": range(size), "plan_id": random.integers(40, size=size)})
    early = tickets[(tickets["opened"] < day) & tickets["review"].str.contains("(?i)refund")]
    fragile = plans["terms"].str.contains("(?i)fragile")[customers["plan_id"]].to_numpy()
    left = customers["id"].isin(early["customer_id"]) | fragile
    is_told = (tickets["opened"] >= day) & left[tickets["customer_id"]].to_numpy()
    tickets.loc[is_told, "review"] += " goodbye"
    customers = customers.assign(asked=day, left=np.where(left, "yes", "no"))
    return {"customers": customers, "tickets": tickets, "plans": plans}


def test_the_words_of_linked_rows(judge, swi, tmp_path):
    learner = relearn.Rules(time="customers.asked").fit(help_desk(), "customers.left")
    learner, new = reloaded(learner, tmp_path), help_desk(1)
    assert 'tickets where review has "refund"' in str(learner)
    assert 'terms has "fragile"' in str(learner) and "goodbye" not in str(learner)
    predicted = learner.predict(new).tolist()
    assert predicted == new["customers"]["left"].tolist()
    found = judge.run(learner.to_sql(dialect=judge.dialect), new).sort_values("id")
    assert found["prediction"].tolist() == predicted
    facts = [cells_as_facts(new["customers"]), *(cells_as_facts(f, n) for n, f in new.items())]
    goals = [f"prediction({n}, _)" for n in range(30)]
    answers = swi.answers("\n".join([learner.export("prolog"), *facts]), goals)
    assert [answer[-2] for answer in answers] == predicted[:30]
