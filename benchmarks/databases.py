"""Times the API on PostgreSQL, nearby and 3 ms away, beside SQLite."""

import asyncio
import multiprocessing
import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.stores import COMPILED
from benchmarks.table import row
from benchmarks.traffic import ROUNDS, Request, rate
from tests import services
from tests.drill.site import CUSTOMERS, STORE, write_events, write_products
from tests.nodes import Node

ROUND_TRIP_SECONDS = 0.003


def run(options: Namespace) -> None:
    """Serves one store from each database at once. They alternate: a machine's pace drifts."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        postgres = stack.enter_context(services.running(services.Postgres))
        redis = stack.enter_context(services.running(services.Redis))
        port = stack.enter_context(delaying_proxy(postgres.port))
        distant = postgres.url.replace(f":{postgres.port}/", f":{port}/")
        common = {"NUMBA_CACHE_DIR": str(COMPILED)}
        embedded, near, far = nodes = [
            stack.enter_context(Node(folder / "sqlite", **common)),
            *(
                stack.enter_context(
                    Node(folder / "servers", DATABASE_URL=url, REDIS_URL=redis.url, **common)
                )
                for url in (postgres.url, distant)
            ),
        ]
        calls = {embedded: prepare_store(embedded, folder), near: prepare_store(near, folder)}
        calls[far] = calls[near]
        for node in nodes:
            rate(node.serve("--web-only", "--workers", os.cpu_count()).port, calls[node], seconds=1)
        rounds = [[rate(node.port, calls[node]) for node in nodes] for _ in range(ROUNDS)]
    sqlite, *others = map(median, zip(*rounds, strict=True))
    titles = {"PostgreSQL and Redis": "0.8×", "PostgreSQL 3 ms away": ""}
    for (title, target), other in zip(titles.items(), others, strict=True):
        figures = f"{other:,.0f}/s", f"SQLite {sqlite:,.0f}/s", f"{other / sqlite:.2f}×"
        row(f"API, live `auto`, {title}", *figures, target)


def prepare_store(node: Node, folder: Path) -> list[Request]:
    """Loads and builds a generated store, and returns calls for its customers' lists."""
    node.ira("migrate")
    events = write_events(folder / "events.csv", orders=1_000, seed=0)
    node.ira("load", STORE, write_products(folder / "products.csv"), events)
    node.ira("rebuild", STORE, "--engine", "auto")
    key = {"Authorization": f"Bearer {node.ira('apikey', STORE).strip()}"}
    path = f"/api/v1/stores/{STORE}/recommendations?top=10&customer=c"
    return [Request(f"{path}{n}", key) for n in range(CUSTOMERS)]


@contextmanager
def delaying_proxy(target: int) -> Iterator[int]:
    """Yields a loopback port that leads to the target port, with every answer delayed."""
    port = services.free_port()
    process = multiprocessing.get_context("fork").Process(
        target=lambda: asyncio.run(_proxy(port, target))
    )
    process.start()
    try:
        services.wait_until(lambda: services.listening(port))
        yield port
    finally:
        process.kill()
        process.join()


async def _proxy(port: int, target: int) -> None:
    async def connect(client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        server, to_server = await asyncio.open_connection("127.0.0.1", target)
        await asyncio.gather(
            _forward(client, to_server, 0), _forward(server, to_client, ROUND_TRIP_SECONDS)
        )

    await (await asyncio.start_server(connect, "127.0.0.1", port)).serve_forever()


async def _forward(source: asyncio.StreamReader, to: asyncio.StreamWriter, delay: float) -> None:
    """Delays each piece from when it came, so that delays do not add up along a stream."""
    later = asyncio.get_running_loop().call_later
    with suppress(ConnectionError):
        while data := await source.read(1 << 20):
            later(delay, to.write, data)
    later(delay, to.close)
