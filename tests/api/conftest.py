import pytest

from storefront.serving.training.rebuild import rebuild
from tests.api.calls import Caller, plain_store


@pytest.fixture
def store(db):
    return plain_store()


@pytest.fixture
def auto(store):
    rebuild(store, ["auto"])


@pytest.fixture
def api(store):
    return Caller(store)
