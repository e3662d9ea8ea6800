import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from recommender.registry import ENGINES
from storefront.campaigns.page_server import PageServer
from storefront.catalogue.ids import clean_id
from storefront.catalogue.models import Store
from storefront.config.commands import IraCommand, progress
from storefront.importing.spreadsheets import write_csv
from storefront.importing.tables import read_records
from storefront.serving.pipeline.filters import parse_filters
from storefront.serving.pipeline.placements import PlacementCall, placement_named, with_cap
from storefront.serving.pipeline.recommend import check
from storefront.serving.pipeline.request import Item, ListRequest
from storefront.serving.pipeline.shopper import load_context
from storefront.serving.runtime.cards import cards
from storefront.serving.runtime.state import StoreState, store_state

HEADER = "request_id", "rank", "product_id", "score", "engine", "reason"
CARD_HEADER = "name", "price", "url", "image_url"


class Command(IraCommand):
    help = "Prints recommendations as CSV. None of them is logged as shown."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("store")
        who = parser.add_mutually_exclusive_group(required=True)
        who.add_argument("--customer", metavar="ID")
        who.add_argument(
            "--requests",
            metavar="FILE",
            type=Path,
            help="a table of request_id and any of customer_id, product, "
            "and basket, viewed and among (ids joined by |)",
        )
        parser.add_argument("--placement", default="", metavar="NAME", help="use its settings")
        parser.add_argument("--engine", choices=ENGINES, help="default: the placement's, or auto")
        parser.add_argument("--top", type=int, help="default: the placement's length, or 10")
        parser.add_argument(
            "--filter", action="append", default=[], metavar="TEST", help="such as 'price<=20'"
        )
        parser.add_argument("--cards", action="store_true", help=f"add {','.join(CARD_HEADER)}")
        parser.add_argument(
            "--repeats", action="store_true", help="admit products already bought or viewed"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        state = store_state(Store.named(options["store"]).slug)
        placement = placement_named(state, options["placement"])
        call = PlacementCall(
            placement.name,
            engine=options["engine"],
            top=options["top"],
            repeats=options["repeats"],
            project=False,
            filters=parse_filters(state, options["filter"]),
        )
        if call.top is not None:
            check(ListRequest(top=call.top))
        if options["requests"]:
            records = read_records(options["requests"], required=("request_id",))
        else:
            records = [dict.fromkeys(("request_id", "customer_id"), clean_id(options["customer"]))]
        questions = [_parse(state, record) for record in records]
        if not placement.enabled:
            progress.print(f"The placement {placement.name} is switched off, so it gives nothing.")
        elif state.engines.get(engine := call.engine or placement.engine) is None:
            progress.print(f"{engine} is not built here, so its fallbacks answer.")
        header = HEADER + CARD_HEADER if options["cards"] else HEADER
        write_csv(sys.stdout, header, _rows(state, call, questions, options["cards"]))


class Question(NamedTuple):
    request_id: str
    customer_id: str
    page: list[int]  # the page's product, if it has a known one
    viewed: list[int]
    basket: list[int]
    among: list[int] | None


def _parse(state: StoreState, record: dict[str, str]) -> Question:
    def products(column: str) -> list[int]:
        ids = (clean_id(id_) for id_ in record.get(column, "").split("|") if id_.strip())
        return state.catalogue.find_ids(ids)

    customer = record.get("customer_id", "").strip()
    among = products("among") if record.get("among", "").strip() else None
    return Question(
        record["request_id"],
        customer and clean_id(customer),
        products("product"),
        products("viewed"),
        products("basket"),
        among,
    )


def _items(state: StoreState, call: PlacementCall, question: Question) -> list[Item]:
    shopper = load_context(
        state,
        question.customer_id,
        viewed=question.viewed,
        basket=question.basket,
        capped_placements=with_cap(state, [call.name]),
        unstored_view=next(iter(question.page), None),
    )
    server = PageServer(shopper, preview=True, shown=list(question.page))
    strip = server.serve(replace(call, products=question.page, among=question.among))
    return strip.items if strip else []


def _rows(
    state: StoreState, call: PlacementCall, questions: list[Question], with_cards: bool
) -> Iterator[tuple[object, ...]]:
    for question in questions:
        items = _items(state, call, question)
        extras = _card_cells(state, items) if with_cards else [()] * len(items)
        for rank, (item, extra) in enumerate(zip(items, extras, strict=True), 1):
            what = item.product_id, round(item.score, 5), item.engine, item.reason
            yield question.request_id, rank, *what, *extra


def _card_cells(state: StoreState, items: list[Item]) -> list[tuple[object, ...]]:
    """A price has two decimals, or three if it needs them, since a mail shows it as it stands."""
    found = cards(state, [item.product for item in items])
    return [
        (
            item.name,
            "" if card.price is None else f"{card.price:.3f}".removesuffix("0"),
            card.url,
            card.image_url,
        )
        for item, card in zip(items, found, strict=True)
    ]
