"""Engines beside peer libraries, from data already in memory. Kernels are compiled beforehand."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import scipy.sparse as sp
import surprise
from efficient_apriori import itemsets_from_transactions
from implicit.nearest_neighbours import CosineRecommender
from mlxtend.frequent_patterns import fpgrowth

from benchmarks import generated
from benchmarks.table import row, seconds
from recommender import registry
from recommender.arrays import Sparse, floats, ints, sparse, with_values
from recommender.data.catalogue import Catalogue, Demographics
from recommender.data.dataset import Dataset
from recommender.data.events import Events
from recommender.data.kinds import RATING
from recommender.data.lattice import Lattice
from recommender.data.words import Words
from recommender.engines.item_knn import cosine_neighbours
from recommender.engines.rules.apriori import frequent_itemsets
from recommender.query import Query

MAX_HIDDEN = 50_000


def run(data: Path | None) -> None:
    warnings.filterwarnings("ignore", module="implicit")  # about its own conversion of a matrix
    pearson = surprise.KNNWithMeans(sim_options={"name": "pearson"}, verbose=False)
    work = "`horting`: build and predict, 1 million generated ratings"
    rating_race(work, "horting", generated.ratings(), pearson, "Surprise Pearson", "20×")
    if data is None:
        return
    films = pl.read_csv(data / "movielens-ratings" / "events.csv")
    peer = surprise.SVDpp(cache_ratings=True, random_state=1)
    rating_race(
        "`factors`: fit and predict, MovieLens", "factors", films, peer, "Surprise SVD++", "10×"
    )
    gifts, grocery = (
        pl.read_csv(data / f"{name}-discover" / "events.csv", infer_schema=False)
        for name in ("gifts", "grocery")
    )
    neighbour_race("gifts", matrix(gifts, "customer_id"))
    neighbour_race("grocery", matrix(grocery, "customer_id"))
    itemset_race(matrix(gifts, "order_id"))


def report(work: str, ours: float, peer: str, theirs: float, target: str, note: str = "") -> None:
    row(work, f"{ours:.3g} s{note}", f"{peer} {theirs:.3g} s", f"{theirs / ours:.1f}×", target)


def numbered(column: pl.Series) -> np.ndarray:
    return ints(column.rank("dense").to_numpy() - 1)


def matrix(events: pl.DataFrame, owner: str) -> Sparse:
    events = events.drop_nulls(owner)
    rows, cols = numbered(events[owner]), numbered(events["product_id"])
    return with_values(sparse(1, rows, cols, (rows.max() + 1, cols.max() + 1)), 1)


def rating_race(
    work: str, name: str, table: pl.DataFrame, peer, peer_name: str, target: str
) -> None:
    table = table.select(
        customer=numbered(table["customer_id"]),
        product=numbered(table["product_id"]),
        value="value",
    ).sample(fraction=1, shuffle=True, seed=0)
    cut = min(len(table) // 5, MAX_HIDDEN)
    hidden, known = table[:cut].sort("customer"), table[cut:].sort("customer")
    scale = known["value"].min(), known["value"].max()
    sizes = table["customer"].max() + 1, table["product"].max() + 1
    asked = {
        key: part["product"].to_numpy().copy()
        for (key,), part in hidden.group_by("customer", maintain_order=True)
    }
    trainset = surprise.Dataset.load_from_df(
        pd.DataFrame(known.to_dict(as_series=False)), surprise.Reader(rating_scale=scale)
    )
    trainset, answers = trainset.build_full_trainset(), {}

    def ours(data: Dataset) -> None:
        engine, fallback = registry.fit(name, data), registry.fit("best-sellers", data)
        found = []
        for customer, products in asked.items():
            query = Query.of_customer(data, customer)
            own = engine.predict(query, products)
            found.append(np.where(np.isnan(own), fallback.predict(query, products), own))
        answers["ours"] = np.concatenate(found)

    def theirs() -> None:
        peer.fit(trainset)
        answers["theirs"] = np.array([peer.predict(c, p).est for c, p, _ in hidden.rows()])

    ours(dataset(known.head(20_000), *sizes, scale))
    data = dataset(known, *sizes, scale)
    our_time, their_time = seconds(lambda: ours(data)), seconds(theirs)
    rmse = {
        who: np.sqrt(((found - hidden["value"].to_numpy()) ** 2).mean())
        for who, found in answers.items()
    }
    report(
        work,
        our_time,
        f"{peer_name} (RMSE {rmse['theirs']:.3f})",
        their_time,
        target,
        f" (RMSE {rmse['ours']:.3f})",
    )


def dataset(
    ratings: pl.DataFrame, customers: int, products: int, scale: tuple[float, float]
) -> Dataset:
    customer, product, value = (ratings[name].to_numpy().copy() for name in ratings.columns)
    none, kind = np.full(len(value), -1, np.int32), np.full(len(value), RATING, np.int8)
    events = Events(product, kind, floats(value), floats(0 * value), customer, none, none)
    lattice, words = Lattice.of([], [], [], products), Words.of([""] * products)
    ids = list(map(str, range(products)))
    catalogue = Catalogue(
        floats(np.ones(products)), np.ones(products, bool), lattice, words, ids, ids
    )
    return Dataset(catalogue, Demographics.of([{}] * customers), events, scale)


def neighbour_race(store: str, bought: Sparse) -> None:
    theirs = sp.csr_matrix(bought, dtype=np.float64)
    report(
        f"Item neighbours, top 100, {store}",
        seconds(lambda: cosine_neighbours(bought, 100), 4),
        "implicit",
        seconds(lambda: CosineRecommender(K=100).fit(theirs, show_progress=False), 4),
        "2×",
    )


def itemset_race(orders: Sparse) -> None:
    table = pd.DataFrame(orders.astype(bool).toarray())
    baskets = [tuple(basket.tolist()) for basket in np.split(orders.indices, orders.indptr[1:-1])]
    peers = {
        "mlxtend FP-growth": lambda: len(fpgrowth(table, 0.01, max_len=3)),
        "efficient-apriori": lambda: sum(
            map(len, itemsets_from_transactions(baskets, 0.01, 3)[0].values())
        ),
    }
    found = sum(len(level.counts) for level in frequent_itemsets(orders, 0.01, 3))
    ours = seconds(lambda: frequent_itemsets(orders, 0.01, 3), 3)
    for name, mine in peers.items():
        if mine() != found:
            raise SystemExit(f"{name} finds other itemsets than our {found}")
        report("Itemsets to size 3 at 1% support, gift orders", ours, name, seconds(mine), "25×")
