"""A store of generated shoppers on real servers, and a way to look into its database."""

import csv
import random
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import psycopg

from tests.services import wait_until

STORE = "drill"
PRODUCTS, CUSTOMERS, TASTES = 1_000, 400, 20


def write_products(path):
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["product_id", "name", "categories", "price"])
        for n in range(PRODUCTS):
            rows.writerow([f"p{n}", f"Kind{n % TASTES} item {n}", f"Goods > Kind{n % TASTES}", 5])
    return path


def write_events(path, orders, seed):
    """Orders of four lines, each also rated. A customer mostly keeps to one kind of product."""
    rng, start = random.Random(seed), datetime(2024, 1, 1, tzinfo=UTC)
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["customer_id", "product_id", "event", "order_id", "timestamp", "value"])
        for order in range(orders):
            customer = rng.randrange(CUSTOMERS)
            time = (start + timedelta(days=200 * order / orders)).isoformat(timespec="seconds")
            for _ in range(4):
                liked = rng.random() < 0.8
                taste = customer % TASTES if liked else rng.randrange(TASTES)
                product = f"p{taste + TASTES * int(PRODUCTS / TASTES * rng.random() ** 2)}"
                stars = rng.choice([4, 5] if liked else [1, 2, 3])
                rows.writerow([f"c{customer}", product, "purchase", f"{seed}-{order}", time, ""])
                rows.writerow([f"c{customer}", product, "rating", "", time, stars])
    return path


class Site:
    """Loads the store through `node`. It builds nothing: that is left to the workers."""

    def __init__(self, node, folder, postgres=None, redis=None):
        self.node, self.postgres, self.redis = node, postgres, redis
        node.environment |= {"TRUSTED_PROXIES": "127.0.0.1", "SITE_URL": "http://shop.example"}
        if postgres:
            node.environment |= {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url}
            node.ira("migrate")
        events = write_events(folder / "events.csv", orders=1_000, seed=0)
        node.ira("load", STORE, write_products(folder / "products.csv"), events)
        self.key = node.ira("apikey", STORE).strip()

    def rows(self, sql):
        if self.postgres:
            database = psycopg.connect(self.postgres.url)
        else:
            database = sqlite3.connect(self.node.home / "ira.sqlite3", timeout=20)
        with closing(database):
            return database.execute(sql).fetchall()

    def column(self, sql):
        return [value for (value,) in self.rows(sql)]

    def jobs(self, where):
        return self.rows(f"SELECT kind, state, attempts, message FROM jobs_job WHERE {where}")

    def snapshots(self):
        return set(self.column("SELECT snapshot_id FROM serving_build"))

    def settle(self, kinds="'rebuild', 'build'"):
        """Waits for these jobs, or with no kinds for all."""
        chosen = f"kind IN ({kinds})" if kinds else "TRUE"
        wait_until(lambda: not self.jobs(f"{chosen} AND state IN ('waiting', 'running')"), 900)
        assert not self.jobs("state = 'failed'")
