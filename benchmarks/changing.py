"""Times a large catalogue's pages and lists while its stock and prices change, and while not."""

import json
import os
import random
import threading
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from itertools import count
from statistics import median

from benchmarks import generated
from benchmarks.interfaces import VISITS, Store
from benchmarks.stores import command, machine
from benchmarks.table import row
from benchmarks.traffic import ROUNDS, Request, load

PRODUCTS = 30_000
DESCRIPTION_WORDS = 200
UPDATES_A_SECOND = 5
SECONDS = 3
ENGINES = "auto", "similar", "bought-together"


def run(options: Namespace) -> None:
    with machine() as node:
        for slug, products in ("large", PRODUCTS), ("other", 2_000):
            files = node.home.with_name(slug)
            generated.write_store(files, 50_000, products, DESCRIPTION_WORDS)
            command(node, "load", slug, *files.iterdir())
            command(node, "rebuild", slug, *(f"--engine={name}" for name in ENGINES))
        store, other = Store(node, "large", ""), Store(node, "other", "")
        node.serve("--web-only", "--workers", os.cpu_count())
        guests, _ = store.visits([""] * VISITS)
        words = [name.split()[0] for name in store.names.values()]
        work = {
            "Recommendations": lambda: store.live(6_000),
            "Product pages": lambda: store.pages(guests),
            "Search": lambda: [Request(f"/large/search/?q={word}") for word in words],
            "Another store's recommendations": lambda: other.live(6_000),
        }
        for title, draw in work.items():
            load(node.port, draw(), SECONDS)
            rounds = []
            for _ in range(ROUNDS):
                quiet = load(node.port, draw(), SECONDS)
                with updates(store):
                    rounds.append((load(node.port, draw(), SECONDS), quiet))
            busy, quiet = sorted(rounds, key=lambda pair: pair[0].rate / pair[1].rate)[ROUNDS // 2]
            slower = median(busy.p99 / quiet.p99 for busy, quiet in rounds)
            row(
                f"{title}, at {UPDATES_A_SECOND} updates a second of {PRODUCTS:,} products",
                f"{busy.rate:,.0f}/s, p99 {busy.p99:.0f} ms",
                f"quiet {quiet.rate:,.0f}/s, p99 {quiet.p99:.0f} ms",
                f"{busy.rate / quiet.rate:.0%}; p99 {slower:.1f}×",
                "85%; at most 2×",
            )
        row("Lists that held a product just sold out", f"{stale_lists(store)} of 100", target="0")


def put(store: Store, product: str, **changes: object) -> None:
    headers = store.key | {"Content-Type": "application/json"}
    with closing(HTTPConnection("127.0.0.1", store.node.port)) as connection:
        path = f"/api/v1/stores/{store.slug}/products/{product}"
        connection.request("PUT", path, json.dumps(changes), headers)
        if (status := connection.getresponse().status) != 200:
            raise SystemExit(f"{path} answered {status}")


@contextmanager
def updates(store: Store) -> Iterator[None]:
    """In turn a new stock level, a new price, a sell-out and that product's return."""
    done, chance = threading.Event(), random.Random()

    def keep_updating() -> None:
        started = time.perf_counter()
        for number in count():
            if number % 4 != 3:
                product = chance.choice(store.products)
            level = chance.randint(1, 99)
            put(
                store,
                product,
                **[{"stock": level}, {"price": level}, {"stock": 0}, {"stock": 9}][number % 4],
            )
            if done.wait(started + (number + 1) / UPDATES_A_SECOND - time.perf_counter()):
                return

    (thread := threading.Thread(target=keep_updating)).start()
    yield
    done.set()
    thread.join()


def stale_lists(store: Store) -> int:
    """Sells out a list's first product, and asks again on new connections, so of any process."""

    def listed(request: Request) -> list[str]:
        answer = json.loads(store.node.get(request.path, **request.headers).body)
        return [item["product_id"] for item in answer["items"]]

    stale = 0
    for request in store.live(25):
        put(store, first := listed(request)[0], stock=0)
        stale += sum(first in listed(request) for _ in range(4))
    return stale
