"""Generated stores: customers of many tastes, and products with a long tail. For timing only."""

from pathlib import Path

import numpy as np
import polars as pl

TASTES = 200
YEAR = 365 * 86_400
START = 1_735_689_600


def _chosen(rng: np.random.Generator, customers: np.ndarray, products: int) -> np.ndarray:
    """Two choices in three come from the customer's own taste."""
    tastes = min(TASTES, products // 100)
    own = rng.random(len(customers)) < 2 / 3
    taste = np.where(own, customers % tastes, (tastes * rng.random(len(own)) ** 2).astype(int))
    return taste + tastes * (products // tastes * rng.random(len(own)) ** 2.5).astype(int)


def _skewed(rng: np.random.Generator, population: int, size: int) -> np.ndarray:
    activity = rng.lognormal(0, 0.9, population)
    return rng.choice(population, size, p=activity / activity.sum())


def write_store(folder: Path, events: int, products: int = 0, description_words: int = 0) -> None:
    """A customer for every 50 events and, by default, a product for every 200. A visit has five."""
    rng, n_products, visits = np.random.default_rng(0), products or events // 200, events // 5
    numbers = np.arange(n_products)
    taste, words = (
        numbers % min(TASTES, n_products // 100),
        rng.integers(3_000, size=(3, n_products)),
    )
    folder.mkdir(parents=True, exist_ok=True)
    pl.DataFrame(
        {
            "product_id": [f"p{number}" for number in numbers],
            "name": [f"Make{a} style{b} line{c}" for a, b, c in words.T],
            "categories": [f"Floor {each % 12} > Aisle {each}" for each in taste],
            "price": rng.lognormal(3, 1, n_products).round(2),
            "description": [
                " ".join(f"word{rank}" for rank in rng.zipf(1.2, description_words) % 40_000)
                for _ in numbers
            ],
        }
    ).write_csv(folder / "products.csv")
    customer, visit = _skewed(rng, events // 50, visits).repeat(5), np.arange(visits).repeat(5)
    second = START + visit * (YEAR / visits) + np.arange(len(visit)) % 5 * 20
    bought = rng.random(len(visit)) < 0.4
    table = {"c": customer, "p": _chosen(rng, customer, n_products), "v": visit, "b": bought}
    pl.DataFrame(table | {"t": second.astype(int)}).select(
        customer_id=pl.format("c{}", "c"),
        product_id=pl.format("p{}", "p"),
        event=pl.when("b").then(pl.lit("purchase")).otherwise(pl.lit("view")),
        visit_id=pl.format("v{}", "v"),
        order_id=pl.when("b").then(pl.format("o{}", "v")),
        timestamp=pl.from_epoch("t").dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
    ).write_csv(folder / "events.csv")


def ratings(count: int = 1_000_000, customers: int = 6_000, products: int = 3_700) -> pl.DataFrame:
    """Whole stars from hidden tastes, in the shape of the classic million-rating sets."""
    rng = np.random.default_rng(0)
    customer = _skewed(rng, customers, 2 * count)
    product = (products * rng.random(len(customer)) ** 2.5).astype(int)
    tastes, traits = rng.normal(size=(customers, 4)), rng.normal(size=(products, 4))
    liking = 0.25 * (tastes[customer] * traits[product]).sum(axis=1)
    liking += 0.4 * (rng.normal(size=customers)[customer] + rng.normal(size=products)[product])
    value = (3.5 + liking + rng.normal(0, 0.7, len(liking))).round().clip(1, 5)
    table = pl.DataFrame({"customer_id": customer, "product_id": product, "value": value})
    return table.unique(["customer_id", "product_id"], maintain_order=True).head(count)
