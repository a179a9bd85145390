"""A generated database of customers and their orders, with a planted rule."""

import numpy as np
import pandas as pd

START = pd.Timestamp("2023-01-01")


def shop(
    customers: int = 400,
    orders_each: int = 24,
    seed: int = 0,
    noise: float = 0.0,
    leaks: bool = False,
) -> dict[str, pd.DataFrame]:
    """A customer has churned who returned three orders in the 90 days before their `asked`.

    With `leaks`, each who has churned also cancels an order at that very time, and one after it.
    """
    random, size = np.random.default_rng(seed), customers * orders_each

    def days(low: float, high: float, count: int) -> pd.TimedeltaIndex:
        return pd.to_timedelta(random.integers(low * 86_400, high * 86_400, count), unit="s")

    people = pd.DataFrame(
        {
            "id": np.arange(1, customers + 1),
            "asked": START + days(300, 400, customers),
            "plan": random.choice(["basic", "plus", "family"], customers),
            "age": random.integers(18, 80, customers),
        }
    )
    products = pd.DataFrame(
        {"id": np.arange(1, 41), "aisle": random.choice(["toys", "food", "tools", "books"], 40)}
    )
    owners = random.integers(customers, size=size)
    rate = 10 / orders_each
    orders = pd.DataFrame(
        {
            "customer_id": owners + 1,
            "product_id": random.integers(1, 41, size),
            "placed": START + days(0, 480, size),
            "status": pd.Categorical.from_codes(
                random.choice(3, size, p=[rate, 0.8 * (1 - rate), 0.2 * (1 - rate)]),
                ["returned", "delivered", "lost"],
            ),
            "amount": random.gamma(2, 30, size).round(2),
        }
    )
    age = people["asked"].to_numpy()[owners] - orders["placed"].to_numpy()
    is_recent = (age > pd.Timedelta(0)) & (age <= pd.Timedelta(days=90))
    returns = np.bincount(owners[is_recent & (orders["status"] == "returned")], minlength=customers)
    has_left = (returns >= 3) ^ (random.random(customers) < noise)
    people["churned"] = np.where(has_left, "yes", "no")
    if leaks:
        gone = people[has_left]
        late = [
            orders[: len(gone)].assign(
                customer_id=gone["id"].to_numpy(),
                placed=(gone["asked"] + wait).to_numpy(),
                status="cancelled",
            )
            for wait in (pd.Timedelta(0), pd.Timedelta(days=3))
        ]
        orders = pd.concat([orders, *late], ignore_index=True)
    return {"customers": people, "orders": orders.reset_index(names="id"), "products": products}
