"""Data sets for the mathematics, built without a database."""

import numpy as np

from recommender.arrays import floats, ints, top
from recommender.data.catalogue import Catalogue, Demographics
from recommender.data.dataset import Dataset
from recommender.data.events import PURCHASE, RATING, VIEW, Events
from recommender.data.lattice import Lattice
from recommender.data.words import Words

TASTES = "jazz", "crime", "garden"
PER_TASTE = 20


def event(customer, product, kind=PURCHASE, value=np.nan, age=0.0, order=-1, visit=-1):
    return product, kind, value, age, customer, order, visit


def dataset(events, texts=None, categories=None, demographics=None, scale=(1, 5), prices=None):
    """`categories` gives each product's one category, by name."""
    columns = np.array(sorted(events, key=lambda row: -row[3]), float).reshape(-1, 7).T
    product, kind, value, age, customer, order, visit = columns
    log = Events(
        ints(product),
        kind.astype(np.int8),
        floats(value),
        floats(age),
        *map(ints, (customer, order, visit)),
    )
    texts = texts or [f"p{number}" for number in range(int(product.max(initial=-1)) + 1)]
    paths = sorted(set(categories or ()))
    members = [(number, paths.index(path)) for number, path in enumerate(categories or ())]
    size, ids = len(texts), [f"p{number}" for number in range(len(texts))]
    lattice = Lattice.of(paths, [], members, size)
    catalogue = Catalogue(
        floats(prices or np.ones(size)), np.ones(size, bool), lattice, Words.of(texts), ids, texts
    )
    people = demographics or [{}] * (int(customer.max(initial=-1)) + 1)
    return Dataset(catalogue, Demographics.of(people), log.tidy(), scale)


def from_ratings(table, scale=(1, 5)):
    """A customers × products table, with NaN for no rating."""
    table = np.asarray(table, float)
    events = [event(c, p, RATING, table[c, p]) for c, p in np.argwhere(np.isfinite(table))]
    texts = [f"p{number}" for number in range(table.shape[1])]
    return dataset(events, texts, demographics=[{}] * len(table), scale=scale)


def taste_of(product):
    return product // PER_TASTE


def planted(customers=150, seed=0):
    """Customer c has taste c % 3: they view, buy and praise its products, and pan the others."""
    rng = np.random.default_rng(seed)
    products = np.arange(len(TASTES) * PER_TASTE)
    events = []
    for customer in range(customers):
        own = rng.permutation(products[taste_of(products) == customer % 3])[:12]
        for trip, chosen in enumerate(own.reshape(3, 4)):
            age, number = rng.uniform(0, 100), 3 * customer + trip
            for product in chosen:
                events += [
                    event(customer, product, VIEW, age=age, visit=number),
                    event(customer, product, age=age, order=number, visit=number),
                    event(customer, product, RATING, rng.choice([4, 5]), age),
                ]
        others = rng.permutation(products[taste_of(products) != customer % 3])[:12]
        events += [
            event(customer, p, RATING, rng.choice([1, 2]), rng.uniform(0, 100)) for p in others
        ]
    kinds = [TASTES[taste_of(product)] for product in products]
    texts = [f"{kind} {kind}{product % 4} item{product}" for product, kind in enumerate(kinds)]
    ages = [{"age": ("young", "middle", "old")[customer % 3]} for customer in range(customers)]
    return dataset(events, texts, kinds, ages)


def best(engine, query, count=5):
    """An engine's top products, as the asking path would cut them."""
    scores = engine.score(query)
    scores = scores[~np.isin(scores.products, query.excluded)]
    if query.candidates is not None:
        scores = scores[np.isin(scores.products, query.candidates)]
    return scores.products[top(scores.values, count)].tolist()
