"""A small database with every awkward kind of link."""

import numpy as np
import pandas as pd


def tangled(seed=0, size=60):
    """Two paths to one table, a self-reference, a junction, a composite key, gaps and strays."""
    random = np.random.default_rng(seed)

    def dates(count, gaps=0.0):
        days = pd.Timestamp("2022-01-01") + pd.to_timedelta(
            random.integers(0, 60, count) * 5, unit="D"
        )
        return pd.Series(days).where(random.random(count) >= gaps)

    def some(values, count, gaps=0.1):
        return pd.Series(random.choice(values, count)).where(random.random(count) >= gaps)

    ids, n = np.arange(1, size + 1), 8 * size
    people = pd.DataFrame(
        {
            "id": ids,
            "manager_id": some(ids[:12], size),
            "asked": dates(size, 0.05) + pd.to_timedelta(random.choice([0, 9], size), unit="h"),
            "born": dates(size),
            "grade": some(["low", "it's high", "Mid, é"], size),
        }
    )
    orders = pd.DataFrame(
        {
            "id": np.arange(1, n + 1),
            "buyer_id": some([*ids, 999], n),
            "seller_id": some(ids, n),
            "region": random.choice(["north", "south"], n),
            "store_no": random.integers(1, 7, n),
            "placed": dates(n, 0.05),
            "refunded": dates(n, 0.7),
            "status": some(["sent", "returned", "order"], n),
            "amount": some(np.arange(1, 30) * 1.25, n),
        }
    )
    stores = pd.DataFrame(
        {
            "region": ["north", "south"] * 6,
            "store_no": np.arange(12) // 2 + 1,
            "area": random.integers(1, 99, 12),
        }
    )
    items = pd.DataFrame(
        {
            "order_id": some(np.arange(1, n + 20), 2 * n),
            "sku": random.choice([f"k{k}" for k in range(9)], 2 * n),
            "units": random.integers(1, 4, 2 * n),
        }
    )
    products = pd.DataFrame({"sku": [f"k{k}" for k in range(8)], "aisle": ["toys", "food"] * 4})
    notes = pd.DataFrame(
        {"person_id": some(ids, n), "order_id": some(np.arange(1, n + 20), n), "units": 1.5}
    )
    people["label"] = random.choice(["a", "b"], size)
    return {
        "people": people,
        "orders": orders,
        "stores": stores,
        "order items": items,
        "products": products,
        "notes": notes,
    }


def stored(judge, path, frames):
    """The source that names a new database with these tables."""
    import sqlite3

    import duckdb

    if judge.dialect == "postgres":
        with judge.connected() as connection:
            for name, frame in frames.items():
                judge.store(connection, name, frame)
        return judge.url
    connection = (sqlite3 if judge.dialect == "sqlite" else duckdb).connect(
        path := f"{path}.{judge.dialect}"
    )
    for name, frame in frames.items():
        judge.store(connection, name, frame)
    connection.commit()
    connection.close()
    return path
