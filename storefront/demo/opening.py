"""What `ira demo` does between seeding and serving. Each step can be repeated."""

import secrets

from django.contrib.auth.models import User

from storefront.catalogue.models import Store
from storefront.jobs.queue import enqueue
from storefront.serving.models import Build, Snapshot
from storefront.serving.pipeline.placements import placements
from storefront.serving.runtime.state import store_state
from storefront.serving.training.building import build_engine, newest_published
from storefront.serving.training.rebuild import FIRST, build_order, queue_build, rebuild

STAFF_NAME = "admin"


def unbuilt(store: Store) -> list[str]:
    built = set(Build.objects.filter(store=store).values_list("engine", flat=True))
    return [name for name in build_order() if name not in built]


def build_first(store: Store) -> None:
    """Builds the engines that the shop's placements ask. `auto` starts with its prior blend."""
    asked = [placement.engine for placement in placements(store_state(store.slug)).values()]
    first = list(dict.fromkeys([*FIRST, *asked]))
    if set(first) & set(unbuilt(store)):
        rebuild(store, first, _build_unlearned)


def _build_unlearned(snapshot: Snapshot, engine: str) -> None:
    build_engine(snapshot, engine, **({"learn": False} if engine == "auto" else {}))


def queue_the_rest(stores: list[Store]) -> None:
    """Leaves the other engines to the worker, `auto`'s learning first."""
    for store in stores:
        enqueue("tally", store.slug)
    waiting = [(store, name) for store in stores for name in unbuilt(store)]
    learning = [(store, "auto") for store in dict(waiting)]  # it also pre-stores the lists
    for store, name in learning + waiting:
        if snapshot := newest_published(store):
            queue_build(snapshot, name)


def staff_member() -> User | None:
    return User.objects.filter(is_staff=True, is_active=True).order_by("pk").first()


def create_staff() -> str | None:
    """Returns the new superuser's password. An account that exists is never changed."""
    if staff_member() or User.objects.filter(username=STAFF_NAME).exists():
        return None
    password = secrets.token_hex(8)
    User.objects.create_superuser(STAFF_NAME, password=password)
    return password
