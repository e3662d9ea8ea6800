"""Background work: rebuilds, and pre-stored lists."""

from datetime import timedelta

from django.utils import timezone

from storefront.catalogue.models import Store
from storefront.customers.models import Customer
from storefront.jobs.models import Job
from storefront.jobs.queue import enqueue
from storefront.jobs.registry import every, handler
from storefront.serving.models import Build, Snapshot
from storefront.serving.snapshot_files import is_intact
from storefront.serving.training import evaluation_tasks, upkeep  # noqa: F401 (they register jobs)

REFRESH_BATCH = 500

# The mathematics is imported inside each handler, so that commands which need none start quickly.


@handler("rebuild", "slow")
def rebuild_store(job: Job, engines: list[str] | None = None) -> None:
    """Takes a snapshot, and fans its engines out over the workers."""
    from storefront.serving.training.rebuild import queue_build, rebuild

    job.report(0.1, "Reading the store")
    rebuild(Store.named(job.store), engines, queue_build)
    job.report(1, "Snapshot taken")


@handler("build", "slow")
def build_one_engine(job: Job, snapshot: int, engine: str) -> None:
    from storefront.serving.training.building import newest_published
    from storefront.serving.training.pruning import prune
    from storefront.serving.training.rebuild import build_now

    store = Store.named(job.store)
    source = Snapshot.objects.filter(pk=snapshot, store=store).first()
    if source is None and not Build.objects.filter(
        engine=engine, store=store, snapshot_id__gt=snapshot
    ):
        source = newest_published(store)
    if source is None and Snapshot.objects.filter(store=store).exists():
        job.report(1, "Overtaken by a newer rebuild")
    elif source is None or not all(
        is_intact(f"{source.folder}/{part}") for part in ("data", "keys")
    ):
        enqueue("rebuild", store.slug)
        job.report(1, "The snapshot is gone or damaged, so a new one will be taken")
    else:
        job.report(0.1, f"Building {engine}")
        build = build_now(source, engine)
        job.report(1, build.unsuited or f"Built in {build.seconds:.1f} s")
        prune(store)


@handler("prestore", "slow")
def prestore_shard(job: Job, shard: int, shards: int) -> None:
    from storefront.serving.runtime.state import store_state
    from storefront.serving.training.prestore import most_recent_customers, prestore

    state = store_state(Store.named(job.store).slug)
    customers = most_recent_customers(state)[shard::shards]
    job.report(0.1, f"Pre-storing {len(customers):,} lists")
    prestore(state, customers)
    job.report(1, f"Pre-stored {len(customers):,} lists")


@handler("refresh")
def refresh_lists(job: Job) -> None:
    from storefront.serving.runtime.state import store_state
    from storefront.serving.training.prestore import prestore

    due = Customer.objects.filter(refresh_at__lte=timezone.now(), store__slug=job.store)
    pks = list(due.order_by("-refresh_at").values_list("pk", flat=True)[:REFRESH_BATCH])
    prestore(store_state(Store.named(job.store).slug), pks)
    due.filter(pk__in=pks).update(refresh_at=None)  # one who acted meanwhile is due later
    job.report(1, f"Refreshed {len(pks):,} lists")


@every(timedelta(seconds=5))
def queue_refreshes() -> None:
    due = Customer.objects.filter(refresh_at__lte=timezone.now())
    for slug in due.values_list("store__slug", flat=True).distinct():
        enqueue("refresh", slug)
