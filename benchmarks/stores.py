"""Whole stores, through the commands and a real server."""

import os
import re
import subprocess
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from benchmarks import generated
from benchmarks.interfaces import Store, own_memory
from benchmarks.table import row
from tests.nodes import Node

COMPILED = Path(__file__).resolve().parent.parent / ".venv" / "compiled"


@contextmanager
def machine() -> Iterator[Node]:
    """Compiled kernels are kept between runs, as a site keeps them in its data folder."""
    settings = {"DJANGO_SETTINGS_MODULE": "benchmarks.settings", "NUMBA_CACHE_DIR": str(COMPILED)}
    with tempfile.TemporaryDirectory() as folder, Node(Path(folder) / "home", **settings) as node:
        node.ira("migrate")
        yield node


def command(node: Node, *words: object) -> tuple[float, float]:
    """Seconds, and peak memory in GB. A child's own `ru_maxrss` would start at this process's."""
    started, peak = time.perf_counter(), 0
    with node.log.open("w") as log:
        process = node.popen(*words, stdout=subprocess.DEVNULL, stderr=log)
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max([peak, *map(int, re.findall(r"VmHWM:\s*(\d+)", status))])
            time.sleep(0.05)
    if process.returncode:
        raise SystemExit(node.log.read_text())
    return time.perf_counter() - started, peak / 2**20


def timed(node: Node, title: str, *words: object, target: str = "") -> float:
    took, memory = command(node, *words)
    row(title, f"{took:.1f} s, {memory:.2f} GB", target=target)
    return took


def served(node: Node, slug: str, title: str, console: bool = False) -> dict[str, float]:
    store = Store(node, slug, title)
    node.serve("--web-only", "--workers", os.cpu_count())
    time.sleep(5)  # the web processes map the snapshot
    times = store.measure(console)
    row(f"A web process's own memory, {title}", f"{own_memory(node):.0f} MB", target="300 MB")
    node.stop()
    return times


BULK_CREATE = """
import time
from storefront.customers.models import Event
rows = list(Event.objects.values(*(f.attname for f in Event._meta.fields if not f.primary_key)))
Event.objects.all().delete()
started = time.perf_counter()
Event.objects.bulk_create([Event(**row) for row in rows])
print(time.perf_counter() - started)
"""


def imports(options: Namespace) -> None:
    if options.data is None:
        return
    source = options.data / "gifts-discover" / "events.csv"
    with machine() as node:
        took, memory = command(node, "load", "gifts", source)
        plain = float(node.python(BULK_CREATE))
    ours, against = f"{took:.1f} s, {memory:.2f} GB", f"`bulk_create` alone {plain:.1f} s"
    row("`ira load`, the gift shop's lines", ours, against, f"{plain / took:.1f}×", "2×")
    with machine() as node:
        lines, larger = pl.scan_csv(source, infer_schema=False), node.home.with_name("events.csv")
        renamed = (pl.col("customer_id", "order_id") + f"-{copy}" for copy in range(10))
        pl.concat(map(lines.with_columns, renamed)).sink_csv(larger)
        longer, memory = command(node, "load", "gifts", larger)
    figures = f"{longer:.1f} s, {memory:.2f} GB", f"{took:.1f} s", f"{longer / took:.1f}×"
    row("`ira load`, ten times those lines", *figures, "at most 12×, 1 GB")


def demo(options: Namespace) -> None:
    with machine() as node:
        timed(node, "`ira demo`, seeding and first build", "demo", "--no-serve")
        for slug in ("computers", "media"):
            command(node, "rebuild", slug)
            served(node, slug, f"demo {slug}")


def real(options: Namespace) -> None:
    for name in ("gifts", "grocery") if options.data else ():
        folder = options.data / f"{name}-discover"
        files = [folder / f"{kind}.csv" for kind in ("products", "customers", "events")]
        with machine() as node:
            timed(node, f"`ira load`, {name}", "load", name, *filter(Path.exists, files))
            timed(node, f"`ira rebuild --engine auto`, {name}", "rebuild", name, "--engine", "auto")
            timed(node, f"`ira rebuild`, every engine, {name}", "rebuild", name, target="4 GB")
            asked = "--requests", folder / "ask.csv"
            timed(
                node, f"`ira recommend`, all returning customers, {name}", "recommend", name, *asked
            )
            timed(node, f"`ira export events`, {name}", "export", name, "events")
            served(node, name, name, console=name == "grocery")


def scale(options: Namespace) -> None:
    results = []
    for events in (options.events // 10, options.events):
        title = f"{events:,} generated events"
        with machine() as node:
            files = node.home.with_name("files")
            generated.write_store(files, events)
            times = {"load": timed(node, f"`ira load`, {title}", "load", "big", *files.iterdir())}
            times["rebuild"] = timed(
                node, f"`ira rebuild`, {title}", "rebuild", "big", target="8 GB"
            )
            results.append(times | served(node, "big", title))
    for name, small in results[0].items():
        unit, target = ("s", "12×") if name in ("load", "rebuild") else ("ms", "1.5×")
        large = results[1][name]
        figures = f"{large:.3g} {unit}", f"{small:.3g} {unit}", f"{large / small:.1f}×"
        row(f"Ten times the events: {name}", *figures, f"at most {target}")
