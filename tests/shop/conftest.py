import pytest

from storefront.catalogue.models import Store
from tests.shop.shopping import Tab


@pytest.fixture
def tab(store):
    return Tab(store)


@pytest.fixture
def demo(store):
    """The store as a demo store, whose customer c0 is simulated."""
    Store.objects.filter(pk=store.pk).update(is_demo=True)
    store.customer_set.filter(external_id="c0").update(simulated=True, persona="Collects jazz.")
    return store
