import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from recommender.registry import ENGINES
from storefront.catalogue.ids import clean_id
from storefront.catalogue.models import Store
from storefront.config.commands import IraCommand, progress
from storefront.importing.spreadsheets import write_csv
from storefront.importing.tables import read_records
from storefront.serving.pipeline.recommend import check, recommend
from storefront.serving.pipeline.request import ListRequest
from storefront.serving.pipeline.shopper import load_context
from storefront.serving.runtime.state import StoreState, store_state

HEADER = "request_id", "rank", "product_id", "score", "engine", "reason"


class Command(IraCommand):
    help = "Prints recommendations as CSV."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("store")
        who = parser.add_mutually_exclusive_group(required=True)
        who.add_argument("--customer", metavar="ID")
        who.add_argument(
            "--requests",
            metavar="FILE",
            type=Path,
            help="a table of request_id and customer_id, basket, viewed or among (ids joined by |)",
        )
        parser.add_argument("--engine", default="auto", choices=ENGINES)
        parser.add_argument("--top", type=int, default=10)
        parser.add_argument(
            "--repeats", action="store_true", help="admit products already bought or viewed"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        state = store_state(Store.named(options["store"]).slug)
        request = ListRequest(
            options["engine"], options["top"], repeats=options["repeats"], project=False
        )
        check(request)
        if options["requests"]:
            records = read_records(options["requests"], required=("request_id",))
        else:
            records = [dict.fromkeys(("request_id", "customer_id"), clean_id(options["customer"]))]
        questions = [_parse(state, record) for record in records]
        if state.engines.get(request.engine) is None:
            progress.print(f"{request.engine} is not built here, so its fallbacks answer.")
        write_csv(sys.stdout, HEADER, _rows(state, request, questions))


class Question(NamedTuple):
    request_id: str
    customer_id: str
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
        products("viewed"),
        products("basket"),
        among,
    )


def _rows(
    state: StoreState, request: ListRequest, questions: list[Question]
) -> Iterator[tuple[object, ...]]:
    for request_id, customer_id, viewed, basket, among in questions:
        shopper = load_context(state, customer_id, viewed=viewed, basket=basket)
        for rank, item in enumerate(recommend(shopper, replace(request, among=among)).items, 1):
            yield request_id, rank, item.product_id, round(item.score, 5), item.engine, item.reason
