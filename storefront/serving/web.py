"""What a web process runs beside its requests."""

import ctypes
import logging
import threading
import time
from itertools import count

from django.db import connection

from recommender.engines.warming import warm
from storefront.catalogue.models import Store
from storefront.jobs.dispatch import keep_sending
from storefront.serving.pipeline.impressions import keep_flushing
from storefront.serving.runtime.state import store_state
from storefront.serving.training.upkeep import prune_cache

WATCH_SECONDS = 2
TURNS_BETWEEN_PRUNINGS = 300
MAX_START_SECONDS = 20
log = logging.getLogger(__name__)
_warmed: set[str] = set()
_started = threading.Event()


def start_background_threads() -> None:
    """Returns once the stores are warm, so that the first requests find them ready."""
    keep_flushing()
    keep_sending()
    threading.Thread(target=_keep_warm, name="warm-up", daemon=True).start()
    _started.wait(MAX_START_SECONDS)


def warm_stores() -> None:
    """Maps new builds and loads their kernels before a request needs them."""
    for slug in Store.objects.values_list("slug", flat=True):
        state = store_state(slug)
        for name, build in state.builds.items():
            if (model := state.model(name)) and build.folder not in _warmed:
                _warmed.add(build.folder)
                warm(model.engine)
        _ = state.shelf.words
    # glibc keeps what large passing arrays used, unless it is asked to hand it back.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def _keep_warm() -> None:
    failing = False
    for turn in count():
        try:
            warm_stores()
            if turn % TURNS_BETWEEN_PRUNINGS == 0:  # a web node may have no scheduler
                prune_cache()
            failing = False
        except Exception:
            if not failing:
                log.exception("Warming up failed")
            failing = True
            connection.close()
        _started.set()
        time.sleep(WATCH_SECONDS)
