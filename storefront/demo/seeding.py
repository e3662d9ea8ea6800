"""Makes the demo stores from their fixtures."""

from datetime import datetime
from random import Random

from django.db import transaction
from django.utils import timezone

from storefront.catalogue.models import Store
from storefront.demo.history import write_history
from storefront.demo.script import Script, fixture, read_script
from storefront.demo.showcase import write_showcase
from storefront.demo.simulation.market import Market
from storefront.demo.simulation.people import population
from storefront.demo.simulation.year import Year
from storefront.demo.traffic import Traffic
from storefront.importing.loading import load_files
from storefront.search.models import Synonyms
from storefront.serving.models import Placement
from storefront.serving.pipeline.placements import KINDS

CUSTOMERS = 2_000


def seed(slug: str, customers: int = CUSTOMERS, until: datetime | None = None) -> Store:
    """Returns the store, and makes it first if there is none of that name. It builds no engine.

    One transaction holds all of it, so a store that exists is whole. Its history ends at `until`,
    by default now, and differs with that moment.
    """
    script = read_script(slug)
    if store := Store.objects.filter(slug=slug).first():
        return store
    rng = Random(slug)
    market = Market(script, fixture(slug, "products.csv"), until or timezone.now(), rng)
    lives = [(person, Year(person, market).live()) for person in population(script, customers, rng)]
    with transaction.atomic():
        details = {"name": script.name, "tagline": script.tagline, "is_demo": True}
        store, new = Store.objects.get_or_create(slug=slug, defaults=details)
        if new:
            _stock(store, script)
            write_showcase(store)
            Traffic(store, market).write(write_history(store, lives))
    store.refresh_from_db()
    return store


def _stock(store: Store, script: Script) -> None:
    load_files(store.slug, [fixture(store.slug, "products.csv")])
    for terms in fixture(store.slug, "synonyms.txt").read_text("utf-8").splitlines():
        Synonyms.objects.create(store=store, terms=terms)
    for name, chosen in script.placements.items():
        Placement.objects.create(store=store, name=name, title=KINDS[name].title, **dict(chosen))
