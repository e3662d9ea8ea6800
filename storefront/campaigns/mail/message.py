"""One customer's message of a mailing."""

import re
from dataclasses import dataclass

from django.conf import settings
from django.template.loader import render_to_string

from storefront.campaigns.links import signed_path
from storefront.campaigns.models import Mailing
from storefront.campaigns.outbox import TargetMail
from storefront.campaigns.page_server import PageServer
from storefront.customers.models import Customer
from storefront.serving.pipeline.placements import MAIL, PlacementCall
from storefront.serving.pipeline.reverse import matching_products
from storefront.serving.pipeline.shopper import load_context
from storefront.serving.runtime.state import StoreState

BLANK = re.compile(r"\{(name|product)\}")


@dataclass(frozen=True)
class Offer:
    name: str
    reason: str
    url: str


@dataclass(frozen=True)
class Message:
    customer: Customer
    subject: str
    text: str
    offers: list[Offer]

    def mail(self) -> TargetMail:
        customer = self.customer
        unsubscribe = _absolute(signed_path("unsubscribe", customer.store_id, customer.pk))
        context = {"letter": self, "store": customer.store, "unsubscribe": unsubscribe}
        headers = {
            "List-Unsubscribe": f"<{unsubscribe}>",
            "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
        }
        body = render_to_string("campaigns/mail.txt", context)
        mail = TargetMail(self.subject, body, to=[customer.email], headers=headers)
        mail.attach_alternative(render_to_string("campaigns/mail.html", context), "text/html")
        mail.customer = customer
        return mail


def products_of(state: StoreState, mailing: Mailing) -> list[int]:
    products, categories = (
        list(chosen.values_list("pk", flat=True))
        for chosen in (mailing.products, mailing.categories)
    )
    return matching_products(
        state, state.catalogue.find_pks(products), categories, mailing.keywords
    )


def compose(
    state: StoreState, mailing: Mailing, products: list[int], customer: Customer, shown: bool
) -> Message | None:
    """With the products that suit them best. None if none can be offered to them now."""
    call = PlacementCall(MAIL, among=products, repeats=mailing.repeats, tag=f"mailing-{mailing.pk}")
    strip = PageServer(load_context(state, customer.external_id), preview=not shown).serve(call)
    if strip is None:
        return None
    offers = [
        Offer(
            _one_line(item.name),
            _one_line(item.reason),
            _absolute(
                signed_path(
                    "mailed", state.store.pk, strip.id, state.catalogue.pks.item(item.product)
                )
            ),
        )
        for item in strip.items
    ]
    if not offers:
        return None
    blanks = {"name": _one_line(customer.name) or "there", "product": offers[0].name}
    subject, text = (
        BLANK.sub(lambda blank: blanks[blank[1]], written)
        for written in (mailing.subject, mailing.message)
    )
    return Message(customer, _one_line(subject), text, offers)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _absolute(path: str) -> str:
    return f"{settings.SITE_URL.rstrip('/')}{path}"
