"""One customer's message of a mailing."""

import re
from dataclasses import dataclass
from urllib.parse import urljoin

from django.conf import settings
from django.template.loader import render_to_string

from storefront.campaigns.links import picture_url, product_url, signed_path
from storefront.campaigns.models import Mailing
from storefront.campaigns.outbox import TargetMail
from storefront.campaigns.page_server import PageServer, Strip
from storefront.catalogue.models import Product, Store
from storefront.catalogue.money import money
from storefront.customers.models import Customer
from storefront.serving.pipeline.placements import MAIL, PlacementCall
from storefront.serving.pipeline.reverse import matching_products
from storefront.serving.pipeline.shopper import load_context
from storefront.serving.runtime.state import StoreState

PLACEHOLDER = re.compile(r"\{(name|product)\}")
NOBODY = 0  # whom a test's link unsubscribes


@dataclass(frozen=True)
class Offer:
    """A product in a mail. Its price, picture and link are blank if it has none."""

    name: str
    reason: str
    price: str
    picture: str  # this and the link may be paths of this site
    url: str


@dataclass(frozen=True)
class Message:
    customer: Customer
    subject: str
    text: str
    offers: list[Offer]
    impression_key: str

    def mail(self, test_address: str = "") -> TargetMail:
        customer = self.customer
        reader = NOBODY if test_address else customer.pk
        unsubscribe = _absolute(signed_path("unsubscribe", customer.store_id, reader))
        offers = [(each, _absolute(each.picture), _absolute(each.url)) for each in self.offers]
        context = {
            "message": self,
            "offers": offers,
            "store": customer.store,
            "unsubscribe": unsubscribe,
        }
        headers = {
            "List-Unsubscribe": f"<{unsubscribe}>",
            "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
        }
        subject = f"[Test] {self.subject}" if test_address else self.subject
        body = render_to_string("campaigns/mail.txt", context)
        mail = TargetMail(subject, body, to=[test_address or customer.email], headers=headers)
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


def offered_to(
    state: StoreState,
    mailing: Mailing,
    products: list[int],
    customer: Customer,
    preview: bool = True,
) -> Strip | None:
    """The products that suit the customer best. None if none can be offered to them now."""
    call = PlacementCall(MAIL, among=products, repeats=mailing.repeats, tag=f"mailing-{mailing.pk}")
    strip = PageServer(load_context(state, customer.external_id), preview).serve(call)
    return strip if strip and strip.items else None


def compose(
    state: StoreState,
    mailing: Mailing,
    products: list[int],
    customer: Customer,
    preview: bool = True,
) -> Message | None:
    """The customer's message, if there is anything to offer. A `preview` counts for nothing."""
    if (strip := offered_to(state, mailing, products, customer, preview)) is None:
        return None
    pks = state.catalogue.pks[[item.product for item in strip.items]].tolist()
    rows = Product.objects.in_bulk(pks)
    offers = [
        _offer(state.store, rows[pk], item.reason, strip.id)
        for pk, item in zip(pks, strip.items, strict=True)
    ]
    values = {"name": _one_line(customer.name) or "there", "product": offers[0].name}
    subject, text = (
        PLACEHOLDER.sub(lambda found: values[found[1]], written)
        for written in (mailing.subject, mailing.message)
    )
    return Message(customer, _one_line(subject), text, offers, strip.id)


def _offer(store: Store, product: Product, reason: str, impression_key: str) -> Offer:
    link = signed_path("mailed", store.pk, impression_key, product.pk)
    return Offer(
        _one_line(product.name),
        _one_line(reason),
        money(product.price, store.currency),
        picture_url(store, product),
        link if product_url(store, product) else "",
    )


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _absolute(url: str) -> str:
    return url and urljoin(settings.SITE_URL, url)
