"""What a web process runs beside its requests."""

import ctypes
import logging
import threading
import time
from collections.abc import Callable
from functools import partial

from django.db import connection

from recommender.engines.warming import warm
from storefront.catalogue.models import Store
from storefront.jobs.dispatch import keep_sending
from storefront.serving.pipeline.impressions import keep_flushing
from storefront.serving.runtime.state import Runtime, runtimes, store_state
from storefront.serving.training.upkeep import prune_cache

WATCH_SECONDS = 2
REST_SECONDS = 0.05
PRUNE_SECONDS = 600
IDLE_SECONDS = 600
STORES_KEPT_IDLE = 4
MAX_START_SECONDS = 20
log = logging.getLogger(__name__)


def start_background_threads() -> None:
    """Returns once the first stores are loaded, so that the first requests find them ready."""
    keep_flushing()
    keep_sending()
    Runtime.lagging, refresher = True, Refresher()
    threading.Thread(target=refresher.run, name="refresher", daemon=True).start()
    refresher.started.wait(MAX_START_SECONDS)


class Refresher:
    """Swaps in new engines and word indexes, store by store, and drops idle stores."""

    def __init__(self) -> None:
        self.started = threading.Event()
        self._warmed: set[str] = set()  # the engines whose kernels are loaded
        self._failing: set[str] = set()
        self._pruned_at = -float(PRUNE_SECONDS)

    def run(self) -> None:
        self._attempt("Starting", self.load_first_stores)
        while True:
            Runtime.outdated.clear()
            self.turn()
            self.started.set()
            time.sleep(REST_SECONDS)
            Runtime.outdated.wait(WATCH_SECONDS)

    def load_first_stores(self) -> None:
        for slug in Store.objects.order_by("pk").values_list("slug", flat=True)[:STORES_KEPT_IDLE]:
            store_state(slug)

    def turn(self) -> None:
        now = time.monotonic()
        latest_first = sorted(runtimes.copy().items(), key=lambda pair: -pair[1].used_at)
        for rank, (slug, runtime) in enumerate(latest_first):
            if rank >= STORES_KEPT_IDLE and runtime.used_at < now - IDLE_SECONDS:
                runtimes.pop(slug, None)
            else:
                self._attempt(f"Refreshing {slug}", partial(self._refresh, slug))
        if now - self._pruned_at >= PRUNE_SECONDS:  # a web node may have no scheduler
            self._pruned_at = now
            self._attempt("Pruning the cache", prune_cache)
        # glibc keeps what large passing arrays used, unless it is asked to hand it back.
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)

    def _refresh(self, slug: str) -> None:
        state = store_state(slug, in_use=False)
        engines = state.engines
        if not engines.is_current(state.store):
            engines = engines.renewed(state.store, preload=list(engines.loaded))
        for name in engines.builds:
            is_new = engines.loaded.get(name) is not state.engines.loaded.get(name)
            if (is_new or name not in self._warmed) and (loaded := engines.get(name)):
                self._warmed.add(name)
                warm(loaded.engine)
        state.runtime.update_text(state.runtime.swap(engines))

    def _attempt(self, what: str, work: Callable[[], object]) -> None:
        """A failure is logged once, and tried again at the next turn."""
        try:
            work()
            self._failing.discard(what)
        except Store.DoesNotExist:
            pass
        except Exception:
            if what not in self._failing:
                log.exception("%s failed", what)
            self._failing.add(what)
            connection.close()
