"""The categories that a shopper ticked in the taste quiz. A guest's are kept in a cookie."""

from storefront.customers.models import Customer
from storefront.shop.categories import CategoryNode
from storefront.shop.visit import Visit

MAX_INTERESTS = 40
NONE_TICKED = "none"


def took_quiz(visit: Visit) -> bool:
    """Whether they took the quiz, or skipped it."""
    return bool(visit.cookie("interests"))


def skip_quiz(visit: Visit) -> None:
    visit.remember("interests", visit.cookie("interests") or NONE_TICKED)


def interests_of(visit: Visit) -> list[CategoryNode]:
    """What they ticked, whether or not personalisation is on."""
    who = visit.who
    if who.owner_pk:
        ticked = Customer.interests.through.objects.filter(customer=who.owner_pk).order_by("pk")
        return categories_named(
            visit, [str(pk) for pk in ticked.values_list("category", flat=True)]
        )
    return categories_named(visit, visit.cookie("interests").split("."))


def keep_interests(visit: Visit, categories: list[CategoryNode]) -> None:
    pks = [category.pk for category in categories]
    if customer := Customer.objects.filter(pk=visit.who.owner_pk or 0).first():
        customer.interests.set(pks)
        pks = []
    visit.remember("interests", ".".join(map(str, pks)) or NONE_TICKED)


def categories_named(visit: Visit, pks: list[str]) -> list[CategoryNode]:
    """This store's categories among primary keys that a browser sent."""
    by_pk = visit.shop.categories.by_pk
    numbers = dict.fromkeys(int(pk) for pk in pks if pk.isdecimal() and len(pk) < 19)
    return [by_pk[pk] for pk in numbers if pk in by_pk][:MAX_INTERESTS]
