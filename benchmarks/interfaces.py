"""Times one store through the API, the shop and the console of a running site."""

import json
import random
import secrets
from collections.abc import Callable
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import quote, urlencode

from benchmarks.table import row
from benchmarks.traffic import Request, beside, latencies
from tests.nodes import Node

VISITS = 400
BASELINE = Request("/api/v1/stores/baseline/")
PREPARE = """
import json
from django.contrib.auth.models import User
from django.test import Client
from storefront.customers.models import Customer
from storefront.customers.visitors import create_session
from storefront.serving.training.prestore import most_recent_customers, prestore
from storefront.serving.runtime.state import store_state
state = store_state({slug!r})
pks = most_recent_customers(state)[:2000]
prestore(state, pks)
staff, _ = User.objects.get_or_create(username="bench", is_staff=True, is_superuser=True)
client = Client()
client.force_login(staff)
known = Customer.objects.filter(pk__in=pks[:: max(1, len(pks) // {visits})])
sessions = [create_session(state.store, each) for each in known]
catalogue, chosen = state.catalogue, state.engines.snapshot.data.events.product
offered, sample = state.availability.offered, chosen[:: 1 + len(chosen) // 20000]
print(json.dumps({{
    "customers": list(Customer.objects.filter(pk__in=pks).values_list("external_id", flat=True)),
    "products": [(catalogue.ids[at], catalogue.names[at]) for at in sample if offered[at]],
    "signed_in": [f"visitor-{{state.store.pk}}={{secret}}" for secret, _ in sessions],
    "session": client.cookies["sessionid"].value,
}}))
"""


class Store:
    """Products are drawn as often as shoppers choose them."""

    def __init__(self, node: Node, slug: str, title: str) -> None:
        self.node, self.slug, self.title, self.random = node, slug, title, random.Random(0)
        facts = json.loads(node.python(PREPARE.format(slug=slug, visits=VISITS)))
        self.customers, self.names = facts["customers"], dict(facts["products"])
        self.products = [product for product, _ in facts["products"]]
        self.signed_in = facts["signed_in"]
        self.staff = {"Cookie": f"sessionid={facts['session']}"}
        self.key = {"Authorization": f"Bearer {node.ira('apikey', slug).strip()}"}

    def some(self, most: int) -> list[str]:
        return self.random.sample(self.products, self.random.randint(1, most))

    def asking(self, **question: object) -> Request:
        query = urlencode({"top": 10, **question}, doseq=True)
        return Request(f"/api/v1/stores/{self.slug}/recommendations?{query}", self.key)

    def live(self, count: int) -> list[Request]:
        return [self.asking(**{("basket", "viewed")[at % 2]: self.some(5)}) for at in range(count)]

    def batch(self) -> Request:
        events = []
        for _ in range(20):
            who = {
                "customer_id": self.random.choice(self.customers),
                "visit_id": secrets.token_hex(8),
            }
            for product in self.random.sample(self.products, 5):
                events.append(
                    {
                        "product_id": product,
                        "event": "view",
                        "event_id": secrets.token_hex(8),
                        **who,
                    }
                )
        headers = self.key | {"Content-Type": "application/json"}
        return Request(f"/api/v1/stores/{self.slug}/events", headers, json.dumps(events))

    def page(self, cookie: str = "") -> Request:
        product = quote(self.random.choice(self.products))
        return Request(f"/{self.slug}/products/{product}/", {"Cookie": cookie})

    def visits(self, cookies_at_first: list[str]) -> tuple[list[str], float]:
        """The cookies of shoppers who have begun to browse, and the cards on their last page."""
        cookies, cards = [], []
        for cookie in cookies_at_first:
            for _ in range(3):
                response = self.node.get(self.page().path, Cookie=cookie)
                given = [line.split(";")[0] for line in response.headers.get_all("Set-Cookie")]
                cookie = "; ".join(given)
            cookies.append(cookie)
            cards.append(response.body.count(b"data-recommended="))
        return cookies, median(cards)

    def stored(self) -> list[Request]:
        customers = self.random.sample(self.customers, len(self.customers))
        return [self.asking(customer=customer) for customer in customers]

    def pages(self, cookies: list[str], count: int = 2_500) -> list[Request]:
        return [self.page(self.random.choice(cookies)) for _ in range(count)]

    def share(self, work: str, draw: Callable[[], list[Request]], target: str) -> float:
        """Prints a row, and returns the baseline's rate."""
        ours, baseline = beside(self.node.port, BASELINE, draw)
        figures = f"{ours:,.0f}/s", f"constant view {baseline:,.0f}/s", f"{ours / baseline:.1%}"
        row(f"{work}, {self.title}", *figures, target)
        return baseline

    def measure(self, console: bool = False) -> dict[str, float]:
        """Prints rows, and returns some median times in ms. What outdates lists goes last."""
        port = self.node.port
        self.share("API, pre-stored list", self.stored, "30%")
        load = 0.075 * self.share("API, live `auto`", lambda: self.live(6_000), "15%")
        p90 = quantiles(latencies(port, self.live(int(load * 5)), load), n=10)[-1]
        row(f"API, live `auto` at {load:,.0f}/s, {self.title}", f"p90 {p90:.1f} ms", target="7 ms")
        guests, cards = self.visits([""] * VISITS)
        self.share(f"Product page, guest, {cards:.0f} cards", lambda: self.pages(guests), "3.7%")
        samples = {
            "pre-stored": self.stored()[:300],
            "live": self.live(300),
            "page": self.pages(guests, 300),
        }
        times = {name: median(latencies(port, requests)) for name, requests in samples.items()}
        if console:
            self.measure_console(times["page"])
        known, cards = self.visits(self.signed_in)
        self.share(f"Product page, customer, {cards:.0f} cards", lambda: self.pages(known), "3.7%")
        batches, baseline = beside(port, BASELINE, lambda: [self.batch() for _ in range(1_500)])
        row(
            f"API, events in batches of 100, {self.title}",
            f"{100 * batches:,.0f} events/s",
            f"constant view {baseline:,.0f}/s",
            f"{100 * batches / baseline:.1f}×",
            "2×",
        )
        return times

    def measure_console(self, page_time: float) -> None:
        def question(form: str, query: str) -> Request:
            products = self.some(10)
            values = {"query": query, "customer": self.random.choice(self.customers)}
            if query in ("search", "keyword-customers"):
                values["keywords"] = max(self.names[products[0]].split(), key=len)
            elif query != "related":
                values["products"] = products
            return Request(f"/console/{self.slug}/{form}/?{urlencode(values, True)}", self.staff)

        forms = {
            "ratings": ("promotions", "customers", "related"),
            "purchases": ("promotions", "search", "customers", "keyword-customers", "associated"),
        }
        times = {
            f"{form}: {query}": median(
                latencies(self.node.port, [question(form, query) for _ in range(20)])
            )
            for form, queries in forms.items()
            for query in queries
        }
        slowest = max(times, key=times.__getitem__)
        work = f"Slowest of the 8 console queries ({slowest}), {self.title}"
        ratio = f"{times[slowest] / page_time:.1f}×"
        row(
            work,
            f"{times[slowest]:.0f} ms",
            f"product page {page_time:.1f} ms",
            ratio,
            "at most 20×",
        )


def own_memory(node: Node) -> float:
    """MB that the largest web process has to itself, apart from mapped files. Linux only."""
    texts = (Path(f"/proc/{pid}/status").read_text() for pid in node.web_processes())
    return max(int(text.split("RssAnon:")[1].split()[0]) for text in texts) / 1024
