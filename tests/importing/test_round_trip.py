"""Export, load into a new store, and export again gives identical files."""

from datetime import UTC, datetime

from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.extra.django import TestCase

from storefront.catalogue.models import Alias, Category, Product, Store
from storefront.customers.models import Customer, Event
from tests.importing.files import everything, loaded

AWKWARD = ["=1+1", "'=x", "-3", "@", "a,b;c", '"', "x\r\ny", "n/a", "Total", "1.234", "event", "é"]
letters = st.characters(exclude_categories=["Cs"], exclude_characters="\0")
texts = st.sampled_from(AWKWARD) | st.text(letters, max_size=12)
names = texts.map("{}.".format)
ids = st.sampled_from(["00123", "9007199254740993123", "A/B 1", "-1", "NULL", "Total", "1e5"]) | (
    st.text("abAB09-=+'\",;é名", min_size=1, max_size=6).filter(lambda id_: ",0" not in id_)
)
money = st.none() | st.decimals(0, 10**9, places=3) | st.decimals(0, 20, places=3)
keys = texts | st.sampled_from(["price", "Name", "customer_id", "Handle", "aliases", "SKU"])
attributes = st.dictionaries(keys, texts | st.integers() | st.lists(texts, max_size=2), max_size=3)
moments = st.none() | st.datetimes(
    datetime(1971, 1, 1), datetime(2025, 1, 1), timezones=st.just(UTC)
)


def some(choices, most=3):
    return (
        st.lists(st.sampled_from(choices), max_size=most, unique=True) if choices else st.just([])
    )


def fill(store, draw):
    categories = []
    for name in draw(st.lists(ids, max_size=5, unique=True)):
        parents = draw(some(categories))
        category = Category.objects.create(store=store, name=name, parent=next(iter(parents), None))
        category.also_under.set(parents[1:])
        categories.append(category)
    products = []
    for id_ in draw(st.lists(ids, min_size=1, max_size=4, unique=True)):
        product = Product.objects.create(
            store=store,
            external_id=id_,
            name=draw(names),
            price=draw(money),
            description=draw(texts),
            cost=draw(money),
            active=draw(st.booleans()),
            stock=draw(st.none() | st.integers(-5, 5000)),
            attributes=draw(attributes),
        )
        product.categories.set(draw(some(categories)))
        for code in draw(st.sets(ids, max_size=2)):
            Alias.objects.create(store=store, product=product, code=code)
        products.append(product)
    customers = [
        Customer.objects.create(
            store=store,
            external_id=id_,
            name=draw(texts),
            mail_consent=draw(st.booleans()),
            personalised=draw(st.booleans()),
            email=draw(st.sampled_from(["", "A+b@example.com"])),
            demographics=draw(attributes),
        )
        for id_ in draw(st.lists(ids, max_size=3, unique=True))
    ]
    for number in range(draw(st.integers(0, 8))):
        kind = draw(st.sampled_from(Event.Kind))
        Event.objects.create(
            store=store,
            kind=kind,
            timestamp=draw(moments),
            price=draw(money),
            customer=draw(st.sampled_from([None, *customers])),
            product=draw(st.sampled_from(products)),
            value=draw(st.floats(-10, 10)) + 0.0 if kind == Event.Kind.RATING else None,
            quantity=draw(st.none() | st.integers(0, 5000)),
            **{name: draw(st.just("") | ids) for name in ("order_id", "visit_id")},
            event_id=draw(st.sampled_from(["", f"e{number}"])),
        )


def category_paths(slug):
    return list(Category.objects.filter(store__slug=slug).values_list("path", flat=True))


class TestRoundTrip(TestCase):
    @settings(max_examples=30, phases=[Phase.generate])
    @given(st.data())
    def test_an_export_loads_back_unchanged(self, data):
        fill(
            Store.objects.create(slug="first", name="First", rating_min=-10, rating_max=10),
            data.draw,
        )
        files = everything("first")
        loaded(*files, slug="second")
        assert everything("second") == files
        assert category_paths("second") == category_paths("first")
        loaded(*files, slug="first")
        assert everything("first") == files
