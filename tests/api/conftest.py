import pytest

from tests.api.calls import Caller


@pytest.fixture
def api(store):
    return Caller(store)
