"""Measures whether `Turns` helps the API: on SQLite, and on PostgreSQL 3 ms away."""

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
from tests.nodes import ROOT, Node

ROUND_TRIP_SECONDS = 0.003
VARIANTS = {
    "as shipped": "",
    "with `Turns`": "REQUESTS_TAKE_TURNS = True",
    "without `Turns`": "REQUESTS_TAKE_TURNS = False",
}


def run(options: Namespace) -> None:
    compare("SQLite")
    with services.running(services.Postgres) as postgres, delaying_proxy(postgres.port) as port:
        compare("PostgreSQL 3 ms away", postgres.url.replace(f":{postgres.port}/", f":{port}/"))


def compare(title: str, database_url: str = "") -> None:
    """Serves one store in every variant at once. They alternate, since a machine's pace drifts."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        nodes = {
            name: stack.enter_context(node_with(folder, f"variant_{number}", line, database_url))
            for number, (name, line) in enumerate(VARIANTS.items())
        }
        requests = prepare_store(nodes["as shipped"], folder)
        for node in nodes.values():
            rate(node.serve("--web-only", "--workers", os.cpu_count()).port, requests, seconds=1)
        rounds = [[rate(node.port, requests) for node in nodes.values()] for _ in range(ROUNDS)]
    (_, shipped), *others = zip(nodes, map(median, zip(*rounds, strict=True)), strict=True)
    for name, other in others:
        figures = f"{shipped:,.0f}/s", f"{name} {other:,.0f}/s", f"{shipped / other:.2f}×"
        row(f"API, live `auto`, {title}", *figures, "1×")


def node_with(folder: Path, module: str, setting: str, database_url: str) -> Node:
    (folder / f"{module}.py").write_text(f"from storefront.config.settings import *\n{setting}")
    return Node(
        folder / "home",
        DATABASE_URL=database_url,
        DJANGO_SETTINGS_MODULE=module,
        NUMBA_CACHE_DIR=str(COMPILED),
        PYTHONPATH=os.pathsep.join([str(ROOT), str(folder)]),
    )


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
