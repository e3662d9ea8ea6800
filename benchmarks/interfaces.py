"""Times one store through the API, the shop and the console of a running site."""

import json
import random
import secrets
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import quote, urlencode

from benchmarks.table import row
from benchmarks.traffic import SECONDS, Request, latencies, rate
from tests.nodes import Node

PREPARE = """
import json
from django.contrib.auth.models import User
from django.test import Client
from storefront.customers.models import Customer
from storefront.serving.prestore import most_recent_customers, prestore
from storefront.serving.state import store_state
state = store_state({slug!r})
pks = most_recent_customers(state)[:2000]
prestore(state, pks)
staff, _ = User.objects.get_or_create(username="bench", is_staff=True, is_superuser=True)
client = Client()
client.force_login(staff)
shelf, chosen = state.shelf, state.frame.data.events.product
sample = state.frame.to_shelf[chosen[:: 1 + len(chosen) // 20000]]
print(json.dumps({{
    "customers": list(Customer.objects.filter(pk__in=pks).values_list("external_id", flat=True)),
    "products": [(shelf.ids[at], shelf.names[at]) for at in sample if shelf.offered[at]],
    "session": client.cookies["sessionid"].value,
}}))
"""


class Store:
    """Products are drawn as often as shoppers choose them."""

    def __init__(self, node: Node, slug: str, title: str) -> None:
        self.node, self.slug, self.title, self.random = node, slug, title, random.Random(0)
        facts = json.loads(node.python(PREPARE.format(slug=slug)))
        self.customers, self.names = facts["customers"], dict(facts["products"])
        self.products = [product for product, _ in facts["products"]]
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

    def visits(self, count: int) -> tuple[list[str], float]:
        """The cookies of guests who have begun to browse, and the cards on their last page."""
        cookies, cards = [], []
        for _ in range(count):
            cookie = ""
            for _ in range(3):
                response = self.node.get(self.page().path, Cookie=cookie)
                given = [line.split(";")[0] for line in response.headers.get_all("Set-Cookie")]
                cookie = "; ".join(given)
            cookies.append(cookie)
            cards.append(response.body.count(b"data-recommended="))
        return cookies, median(cards)

    def measure(self, console: bool = False) -> dict[str, float]:
        """Prints rows, and returns some median times in ms. Events go last: they outdate lists."""
        port = self.node.port
        baseline = rate(port, [Request("/api/v1/stores/baseline/")])

        def share(work: str, requests: list[Request], target: str) -> float:
            ours = rate(port, requests)
            against = f"constant view {baseline:,.0f}/s"
            row(
                f"{work}, {self.title}", f"{ours:,.0f}/s", against, f"{ours / baseline:.1%}", target
            )
            return ours

        stored = [self.asking(customer=customer) for customer in self.customers]
        share("API, pre-stored list", stored, "30%")
        share("API, live `auto`", self.live(5_000), "15%")
        load = 0.075 * baseline
        p90 = quantiles(latencies(port, self.live(int(load * SECONDS)), load), n=10)[-1]
        row(f"API, live `auto` at {load:,.0f}/s, {self.title}", f"p90 {p90:.1f} ms", target="7 ms")
        cookies, cards = self.visits(200)
        pages = [self.page(self.random.choice(cookies)) for _ in range(5_000)]
        share(f"Product page, {cards:.0f} cards", pages, "3.7%")
        samples = {"pre-stored": stored[:300], "live": self.live(300), "page": pages[-300:]}
        times = {name: median(latencies(port, requests)) for name, requests in samples.items()}
        if console:
            self.measure_console(times["page"])
        events = 100 * rate(port, [self.batch() for _ in range(4_000)])
        row(
            f"API, events in batches of 100, {self.title}",
            f"{events:,.0f} events/s",
            f"constant view {baseline:,.0f}/s",
            f"{events / baseline:.1f}×",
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
