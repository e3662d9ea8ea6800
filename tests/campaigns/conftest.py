import pytest
from django.contrib.auth.models import Group, User

from storefront.campaigns.roles import GROUP
from storefront.customers.models import Customer
from storefront.serving.training.rebuild import rebuild
from tests.campaigns.mailing import CONSENTING, jazz_mailing, mail_server
from tests.campaigns.simulated import simulated_clock
from tests.stores import two_aisle_store


@pytest.fixture
def plain_store(db):
    """With best sellers alone, which is quick to build."""
    store = two_aisle_store()
    rebuild(store, ["best-sellers"])
    return store


@pytest.fixture
def clock():
    with simulated_clock() as clock:
        yield clock


@pytest.fixture
def merchandiser(db, client):
    user = User.objects.create_user("merchandiser", is_staff=True)
    user.groups.add(Group.objects.get(name=GROUP))
    client.force_login(user)
    return client


@pytest.fixture
def inbox(settings):
    with mail_server(settings) as inbox:
        yield inbox


@pytest.fixture
def mailing(store):
    Customer.objects.filter(email__in=CONSENTING).update(mail_consent=True)
    return jazz_mailing(store)
