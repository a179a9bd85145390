"""Which keys are found, and how a user corrects them."""

import numpy as np
import pandas as pd
import pytest

import relearn
from relearn.errors import RelearnError
from tests.databases import tangled

random = np.random.default_rng(0)


def links(frames, target, **settings):
    return {
        k["link"]
        for k in relearn.describe(relearn.load(frames, target=target), **settings).as_dict()[
            "links"
        ]
    }


def test_every_kind_of_link_is_found():
    assert links(tangled(), "people.label") == {
        "people.manager_id=people.id",
        "orders.buyer_id=people.id",
        "orders.seller_id=people.id",
        "orders.store_no,region=stores.store_no,region",
        "order items.order_id=orders.id",
        "notes.person_id=people.id",
        "notes.order_id=orders.id",
        "order items.sku=products.sku",
    }


@pytest.mark.parametrize(
    ("parent", "key", "column"),
    [
        ("customers", "id", "customer_id"),
        ("Customer", "CustomerID", "customerId"),
        ("companies", "id", "company"),
        ("addresses", "A1", "address_id"),
        ("trains", "id", "tid"),
        ("dim_client", "client_key", "id_client"),
        ("customer", "c_custkey", "o_custkey"),
        ("teams", "id", "home_team_id"),
        ("people", "code", "code"),
    ],
)
def test_the_names_that_people_give_keys(parent, key, column):
    frames = {
        parent: pd.DataFrame({key: range(1, 51), "y": [0, 1] * 25}),
        "other": pd.DataFrame({"id": range(1, 81), "size": 1.5}),
        "child": pd.DataFrame(
            {
                "id": range(1, 201),
                column: random.integers(1, 40, 200),
                "quantity": random.integers(1, 51, 200),
            }
        ),
    }
    assert links(frames, f"{parent}.y") == {f"child.{column}={parent}.{key}"}


def test_examples_may_repeat_a_key_that_no_table_defines():
    frames = {
        "asked": pd.DataFrame({"user_id": [*range(30)] * 2, "y": [0, 1] * 30}),
        "clicks": pd.DataFrame({"user_id": random.integers(0, 30, 200), "x": 1.5}),
    }
    assert links(frames, "y") == {"clicks.user_id=asked.user_id"}


def test_links_can_be_added_and_removed():
    frames = tangled()
    changed = links(
        frames, "people.label", links=["orders.seller_id=none", "stores.area = people.id"]
    )
    assert changed ^ links(frames, "people.label") == {
        "orders.seller_id=people.id",
        "stores.area=people.id",
    }
    assert links(frames, "people.label", links="none") == set()
    with pytest.raises(RelearnError, match=r"Did you mean orders\.buyer_id"):
        links(frames, "people.label", links="orders.byer_id=people.id")


def test_the_names_in_a_short_list_of_kinds_describe_its_children():
    kinds = pd.DataFrame({"id": range(1, 9), "name": [*"abcdefgh"]})
    things = pd.DataFrame({"kind_id": random.integers(1, 9, 200)})
    things["y"] = things["kind_id"] == 3
    assert "kinds.name = c" in str(relearn.Rules().fit({"kinds": kinds, "things": things}, "y"))


def test_more_names_than_python_should_hold_still_link():
    size = 210_000
    orders = pd.DataFrame({"ref": [f"o{n}" for n in range(size)], "big": np.arange(size) % 2 * 1.5})
    asked = pd.DataFrame(
        {"ref": [f"o{n}" for n in range(0, 300, 3)], "y": np.arange(100) % 2 + np.arange(100) / 1e3}
    )
    assert (
        relearn.Tree().fit({"orders": orders, "asked": asked}, "y").model.schema.columns[0].name
        == "orders.big"
    )


def test_two_tables_own_ids_are_no_link():
    frames = {
        "people": pd.DataFrame({"id": range(1, 51), "y": [0, 1] * 25}),
        "log": pd.DataFrame({"id": [*range(1, 900), 7], "x": 1.5}),
    }
    assert links(frames, "y") == set()
