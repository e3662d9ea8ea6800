"""Stores, the category lattice, products and ids."""

from contextlib import suppress

import networkx
import pytest
from django.core.exceptions import ValidationError
from django.db import transaction
from hypothesis import given
from hypothesis import strategies as st

from storefront.catalogue.ids import clean_id
from storefront.catalogue.models import OFFERED, Category, Product, Store, parent_links


@pytest.fixture
def bare(db):
    return Store.objects.create(slug="bare", name="Bare")


def chain(store, *names):
    categories = [None]
    for name in names:
        categories.append(Category.objects.create(store=store, name=name, parent=categories[-1]))
    return categories[1:]


def paths():
    return list(Category.objects.values_list("path", flat=True))


@pytest.mark.parametrize("id_", ["00123", "1234567890123456789", "A/B 1", "1.50", "Café"])
def test_an_id_is_text(id_):
    assert clean_id(id_) == id_


def test_a_spreadsheets_whole_number_is_the_same_id():
    assert clean_id("17850.0") == clean_id(17850) == "17850"


def test_ids_that_look_the_same_are_the_same():
    assert clean_id("Cafe\u0301\xa01") == "Caf\xe9 1"


@pytest.mark.parametrize("id_", ["", " ", ".", "..", "a|b", "a\nb", "a\0", "x" * 256])
def test_an_id_that_a_url_or_file_could_not_carry_is_refused(id_):
    with pytest.raises(ValidationError):
        clean_id(id_)


@pytest.mark.parametrize(
    "bad",
    [
        {"slug": "admin"},
        {"currency": "euro"},
        {"time_zone": "Mars/Olympus"},
        {"rating_min": 5},
        {"rating_max": float("inf")},
    ],
)
def test_a_store_with_bad_settings_is_refused(db, bad):
    Store(slug="media", name="Media").full_clean()
    with pytest.raises(ValidationError):
        Store(**{"slug": "media", "name": "Media"} | bad).full_clean()


def test_a_category_is_its_whole_path(bare):
    top, _ = chain(bare, "Meat", "Meat")
    assert paths() == ["Meat", "Meat > Meat"]
    with pytest.raises(ValidationError, match="exists already"):
        Category(store=bare, name="Meat", parent=top).full_clean()


def test_renaming_a_category_renames_the_paths_below_it(bare):
    top, *_ = chain(bare, "A", "B", "C")
    top.name = "Z"
    top.save()
    assert paths() == ["Z", "Z > B", "Z > B > C"]


def test_a_rename_that_makes_a_path_below_too_long_is_refused(bare):
    top, *_ = chain(bare, "A", *["x" * 200] * 4)
    top.name = "y" * 200
    with pytest.raises(ValidationError, match="at most 1000"):
        top.full_clean()


def test_a_parent_of_another_store_is_refused(bare):
    (theirs,) = chain(Store.objects.create(slug="other", name="Other"), "A")
    with pytest.raises(ValidationError, match="another store"):
        Category.objects.create(store=bare, name="B", parent=theirs)


@pytest.mark.django_db
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.booleans()), max_size=8))
def test_no_sequence_of_edits_closes_a_cycle(edits):
    with transaction.atomic():
        store = Store.objects.create(slug="bare", name="Bare")
        pks = [chain(store, name)[0].pk for name in "ABCDE"]
        for below, above, further in edits:
            child, parent = (Category.objects.get(pk=pks[at]) for at in (below, above))
            with suppress(ValidationError):
                if further:
                    child.add_parent(parent)
                else:
                    child.parent = parent
                    child.save()
        assert networkx.is_directed_acyclic_graph(networkx.DiGraph(parent_links(store.pk)))
        assert all(each.path == each.spelled_path() for each in Category.objects.all())
        transaction.set_rollback(True)


@pytest.mark.parametrize(
    ("fields", "offered"),
    [
        ({}, True),
        ({"stock": 1}, True),
        ({"stock": 0}, False),
        ({"stock": -2}, False),
        ({"active": False}, False),
    ],
)
def test_what_can_be_offered(bare, fields, offered):
    Product.objects.create(store=bare, external_id="p", name="P", **fields)
    assert Product.objects.filter(OFFERED).exists() == offered
