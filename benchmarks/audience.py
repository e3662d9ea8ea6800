"""How many of a product's next new buyers are in the top tenth of its mail audience?

Usage: python -m benchmarks.audience FOLDER

FOLDER has products.csv and events.csv, and truth.csv: the `product_id` that each customer
(`request_id`) bought for the first time in the fortnight after the last event.
"""

import sys
from pathlib import Path
from statistics import mean

import polars as pl
from django.core.management import call_command

import benchmarks.scratch_site  # noqa: F401
from storefront.campaigns.mail.audience import rank_audience
from storefront.serving.runtime.state import store_state

BEST_SELLERS = 100


def lift(ranking: list[str], buyers: set[str]) -> float:
    """The top tenth's share of the buyers, over a tenth."""
    tenth = ranking[: len(ranking) // 10]
    return len(buyers.intersection(tenth)) / len(buyers) / (len(tenth) / len(ranking))


def by_count(events: pl.DataFrame, column: str, counted: pl.Expr) -> list[str]:
    counts = events.drop_nulls(column).group_by(column).agg(count=counted)
    return counts.sort("count", column, descending=[True, False])[column].to_list()


def measure(folder: Path) -> None:
    call_command("load", "gifts", folder / "products.csv", folder / "events.csv", stdout=sys.stderr)
    call_command("rebuild", "gifts", "--engine", "auto", stdout=sys.stderr)
    state = store_state("gifts")
    events, truth = (
        pl.read_csv(folder / f"{n}.csv", infer_schema=False) for n in ("events", "truth")
    )
    orders = pl.col("order_id").n_unique()
    active = {
        "most active customers, by orders": by_count(events, "customer_id", orders),
        "most active customers, by order lines": by_count(events, "customer_id", pl.len()),
    }
    lifts: dict[str, list[float]] = {}
    for product in by_count(events, "product_id", orders)[:BEST_SELLERS]:
        if not (buyers := set(truth.filter(product_id=product)["request_id"])):
            continue
        owners = set(events.filter(product_id=product)["customer_id"])
        audience = rank_audience(state, state.catalogue.find_ids([product]))
        rankings = {"ira audience": [prospect.customer.external_id for prospect in audience]}
        for name, ranking in active.items():
            rankings[name] = ranking
            rankings[f"{name}, past buyers last"] = sorted(ranking, key=owners.__contains__)
        for name, ranking in rankings.items():
            lifts.setdefault(name, []).append(lift(ranking, buyers))
    for name, values in lifts.items():
        print(f"{name}: {mean(values):.2f} over {len(values)} products")


if __name__ == "__main__":
    measure(Path(sys.argv[1]))
