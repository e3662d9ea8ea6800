"""Makes the demo stores from their fixtures."""

from random import Random

from django.db import transaction
from django.utils import timezone

from storefront.catalogue.models import PATH_SEPARATOR, Category, Store
from storefront.demo.history import write_history
from storefront.demo.script import Script, fixture, read_script
from storefront.demo.simulation.market import Market
from storefront.demo.simulation.people import population
from storefront.demo.simulation.year import Year
from storefront.serving.models import Placement
from storefront.serving.placements import KINDS

CUSTOMERS = 2_000


def seed(slug: str, customers: int = CUSTOMERS) -> Store:
    """Returns the store, and makes it first if there is none of that name. It builds no engine.

    One transaction holds all of it, so a store that exists is whole.
    """
    script = read_script(slug)
    if store := Store.objects.filter(slug=slug).first():
        return store
    rng = Random(slug)
    market = Market(script, fixture(slug, "products.csv"), timezone.now(), rng)
    lives = [(person, Year(person, market).live()) for person in population(script, customers, rng)]
    with transaction.atomic():
        details = {"name": script.name, "tagline": script.tagline, "is_demo": True}
        store, new = Store.objects.get_or_create(slug=slug, defaults=details)
        if new:
            _stock(store, script)
            _place(store, script)
            write_history(store, lives)
            store.touch(catalogue=True)
    store.refresh_from_db()
    return store


def _stock(store: Store, script: Script) -> None:
    _load(store)
    for path, parents in script.also_under.items():
        _category(store, path).also_under.add(*(_category(store, parent) for parent in parents))


def _category(store: Store, path: str) -> Category:
    above, _, name = path.rpartition(PATH_SEPARATOR)
    parent = _category(store, above) if above else None
    return Category.objects.get_or_create(store=store, parent=parent, name=name)[0]


def _place(store: Store, script: Script) -> None:
    for name, engine in script.placements.items():
        Placement.objects.create(store=store, name=name, title=KINDS[name].title, engine=engine)


def _load(store: Store) -> None:
    import csv

    from storefront.catalogue.models import Product

    with fixture(store.slug, "products.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            paths = row.pop("categories").split("|")
            fields = {key: row.pop(key) for key in ("name", "description", "price", "cost")}
            product = Product.objects.create(
                store=store,
                external_id=row.pop("product_id"),
                attributes={key: value for key, value in row.items() if value},
                **fields,
            )
            product.categories.set(_category(store, path) for path in paths)
