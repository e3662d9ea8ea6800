"""One request's shopper: the store's cookies, read once and written back with the response."""

import re
import secrets
from datetime import timedelta
from typing import Any
from urllib.parse import quote

from django.conf import settings
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.middleware.csrf import get_token
from django.utils.functional import cached_property

from storefront.customers import visitors
from storefront.customers.locks import unsynced
from storefront.customers.models import Customer, Event
from storefront.customers.recording import NewEvent, best_effort, record
from storefront.customers.visitors import Identity
from storefront.serving.pipeline.placements import KINDS, MAIL, with_cap
from storefront.serving.pipeline.shopper import ShopperContext, load_context
from storefront.serving.runtime.state import StoreState
from storefront.shop.context import ShopContext
from storefront.shop.crawlers import is_crawler

SHOP_PLACEMENTS = [name for name in KINDS if name not in ("api", MAIL)]
VISIT_PREFIX = "shop-"
SIMULATED = "as-"  # starts the names of the cookies for a simulated shopper
ENDS_AFTER = timedelta(hours=1)
VISIT_COOKIE = re.compile(rf"({VISIT_PREFIX}[0-9a-f]{{32}})\.([0-9]{{1,18}})")


class Visit:
    """One browser's visit to a store. It ends after an idle hour, and its id is on its events.

    Shopping as a simulated shopper uses a second set of cookies, so the browser's own visit,
    basket and sign-in are still there afterwards.
    """

    id: str
    last_viewed: int  # a product's primary key
    who: Identity

    def __init__(self, request: HttpRequest, state: StoreState) -> None:
        self.request, self.state, self.store = request, state, state.store
        self.shop = ShopContext(state)
        self.is_crawler = is_crawler(request.META.get("HTTP_USER_AGENT", ""))
        self._outgoing: dict[str, str] = {}
        self._prefix = SIMULATED
        self._resume(SIMULATED if self.cookie("visitor") else "")

    @cached_property
    def shopper(self) -> ShopperContext:
        state, customer_id = self.state, self.who.customer_id
        basket = state.catalogue.find_pks(self.who.quantities)
        capped = with_cap(state, SHOP_PLACEMENTS) if self.who.owner_pk else ()
        return load_context(state, customer_id, self.id, basket=basket, capped_placements=capped)

    @cached_property
    def csrf_token(self) -> str:
        return get_token(self.request)

    @cached_property
    def engine(self) -> str:
        """The engine that a visitor to a demo store has switched to, if any."""
        chosen = self.cookie("engine")
        return chosen if chosen in self.shop.engines else ""

    @property
    def basket_size(self) -> int:
        known = self.state.catalogue.by_pk
        return sum(quantity for pk, quantity in self.who.quantities.items() if pk in known)

    @property
    def sign_in_url(self) -> str:
        """The URL of the sign-in page, which leads back to this one."""
        urls, here = self.shop.urls, self.request.get_full_path()
        if self.request.path in (urls["sign_in"], urls["sign_up"]):
            return urls["sign_in"]
        return f"{urls['sign_in']}?next={quote(here)}"

    def record(self, kind: Event.Kind, product_pk: int, **fields: Any) -> None:
        if self.who.personalised:
            fields |= {"customer_id": self.who.owner_pk, "visit_id": self.id}
            record(self.store, [NewEvent(kind, product_pk, **fields)])

    def record_view(self, product_pk: int) -> None:
        """Records a view, unless it is a reload or a crawler's."""
        if product_pk != self.last_viewed and not self.is_crawler:
            self.last_viewed = product_pk
            with best_effort(), unsynced():
                self.record(Event.Kind.VIEW, product_pk)

    def basket(self) -> int:
        """The basket's primary key. A guest's first basket starts their session."""
        if self.who.basket_pk:
            return self.who.basket_pk
        secret, basket_pk = visitors.create_guest_session(self.store, self.id)
        self.remember("visitor", secret)
        return basket_pk

    def sign_in(self, customer: Customer) -> bool:
        """Starts the customer's session. Says whether a guest's basket was merged with theirs."""
        if self.who.simulated:
            self.sign_out()
        secret, basket_pk = visitors.create_session(self.store, customer)
        merged = False
        if customer.simulated:
            self._prefix = SIMULATED
            self._restart()
        elif self.who.customer_pk:
            self.sign_out()  # what one person did never joins another's history
        else:
            merged = visitors.merge_guest(customer, self.id, self.who, basket_pk)
        self.remember("visitor", secret)
        return merged

    def sign_out(self) -> None:
        """Returns a simulated shopper's visitor to their own visit. Others become a new guest."""
        visitors.delete_session(self.cookie("visitor"))
        self._drop_cookies()

    def cookie(self, name: str) -> str:
        name = self._cookie_name(name)
        return self._outgoing.get(name, self.request.COOKIES.get(name, ""))

    def remember(self, name: str, value: str) -> None:
        """Sets a cookie with the response. A blank value deletes it."""
        self._outgoing[self._cookie_name(name)] = value

    def save(self, response: HttpResponseBase) -> None:
        self.remember("visit", f"{self.id}.{self.last_viewed}")
        if self.who.basket_pk:
            self.remember("visitor", self.cookie("visitor"))
        for name, value in self._outgoing.items():
            lifetime = ENDS_AFTER if name == self._cookie_name("visit") else visitors.KEPT_FOR
            response.set_cookie(
                name,
                value,
                max_age=lifetime if value else 0,
                path=self.shop.urls["home"],
                secure=settings.HTTPS,
                httponly=True,
                samesite="Lax",
            )

    def _cookie_name(self, name: str) -> str:
        return f"{self._prefix}{name}-{self.store.pk}"

    def _resume(self, prefix: str) -> None:
        """Takes up the visit and the session that the cookies with this prefix name."""
        self._prefix = prefix
        if known := VISIT_COOKIE.fullmatch(self.cookie("visit")):
            self.id, self.last_viewed = known[1], int(known[2])
        else:
            self._restart()
        secret = self.cookie("visitor")
        found = visitors.identify(self.store, secret) if secret else Identity()
        if found:
            self.who = found
        else:
            self._drop_cookies()

    def _drop_cookies(self) -> None:
        for name in ("visit", "visitor", "interests"):
            self.remember(name, "")
        self._resume("")

    def _restart(self) -> None:
        self.id, self.last_viewed = VISIT_PREFIX + secrets.token_hex(16), 0
