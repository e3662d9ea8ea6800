"""A rebuild, from snapshot to pre-stored lists. The worker, the command and the demo all run it."""

from collections.abc import Callable

from recommender import registry
from storefront.catalogue.models import Store
from storefront.customers.models import Customer
from storefront.jobs.queue import enqueue
from storefront.serving.models import Build, Snapshot
from storefront.serving.training.building import build_engine, take_snapshot
from storefront.serving.training.evaluation_tasks import queue_first_evaluation
from storefront.serving.training.pruning import holding_erased, prune

# What the shop needs. The other engines never delay them.
FIRST = ("best-sellers", "auto", "similar", "bought-together")
CUSTOMERS_PER_SHARD = 2_000


def build_now(snapshot: Snapshot, engine: str) -> Build:
    """Builds one engine. A new `auto` has the customers' lists pre-stored again."""
    build = build_engine(snapshot, engine)
    if engine == "auto":
        queue_prestoring(snapshot.store)
        queue_first_evaluation(snapshot)
    return build


def queue_build(snapshot: Snapshot, engine: str) -> None:
    enqueue("build", snapshot.store.slug, snapshot=snapshot.pk, engine=engine)


def rebuild(
    store: Store,
    engines: list[str] | None = None,
    build: Callable[[Snapshot, str], object] = build_now,
) -> Snapshot:
    """Takes a snapshot, hands each engine to `build`, and deletes what that has replaced."""
    snapshot = take_snapshot(store)
    for engine in build_order(engines, snapshot):
        build(snapshot, engine)
    prune(store)
    return snapshot


def build_order(engines: list[str] | None = None, snapshot: Snapshot | None = None) -> list[str]:
    """Best sellers are always built: they are every engine's last fallback.

    Given the new snapshot, so is any engine that still holds a customer erased since.
    """
    forced = [build.engine for build in holding_erased(snapshot)] if snapshot and engines else []
    return list(dict.fromkeys([FIRST[0], *(engines or [*FIRST, *registry.ENGINES]), *forced]))


def queue_prestoring(store: Store) -> None:
    shards = 1 + Customer.objects.filter(store=store).count() // CUSTOMERS_PER_SHARD
    for shard in range(shards):
        enqueue("prestore", store.slug, shard=shard, shards=shards)
