"""Predictions that are cut into runs of the examples."""

import numpy as np
import pandas as pd

from relearn import Tree
from relearn.control import Workers
from relearn.learners import shards


class FourShards(Workers):
    shards = 4


def test_examples_that_join_each_other_are_not_parted():
    random, customers = np.random.default_rng(0), pd.DataFrame({"customer_id": range(100)})
    orders = pd.DataFrame({"order_id": range(600), "customer_id": random.integers(0, 100, 600)})
    orders["amount"] = random.normal(size=600)
    y = np.where(orders.groupby("customer_id").amount.transform("sum") > 0, "up", "down")
    tree = Tree().fit({"orders": orders.assign(y=y), "customers": customers}, "orders.y")
    task = tree.set_params(background={"customers": customers}).as_task(orders)
    assert (shards.of_columns(tree.model, task, "tree", FourShards()).predicted == y).all()
