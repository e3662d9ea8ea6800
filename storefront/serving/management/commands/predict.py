import sys
from argparse import ArgumentParser
from collections import defaultdict
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError

from recommender.arrays import ints
from recommender.registry import ENGINES
from storefront.catalogue.ids import clean_id
from storefront.catalogue.models import Store
from storefront.config.commands import IraCommand
from storefront.importing.spreadsheets import write_csv
from storefront.importing.tables import read_records
from storefront.serving.pipeline.predictions import predict
from storefront.serving.pipeline.shopper import load_context
from storefront.serving.runtime.state import store_state

PAIR = "customer_id", "product_id"


class Command(IraCommand):
    help = "Prints a projected rating for each customer_id,product_id row of a file, as CSV."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("store")
        parser.add_argument("file", type=Path)
        parser.add_argument("--engine", default="auto", choices=ENGINES)

    def handle(self, *args: Any, **options: Any) -> None:
        state = store_state(Store.named(options["store"]).slug)
        if state.engines.snapshot is None:
            raise ValidationError(f"Nothing is built yet. Run: ira rebuild {state.store.slug}")
        records = read_records(options["file"], required=PAIR)
        pairs = [tuple(clean_id(record[column]) for column in PAIR) for record in records]
        wanted = defaultdict[str, list[str]](list)
        for customer, product in pairs:
            wanted[customer].append(product)
        answers = {}
        for customer, products in wanted.items():
            indices = ints([state.catalogue.by_id.get(product, -1) for product in products])
            ratings, engines = predict(load_context(state, customer), indices, options["engine"])
            for product, rating, engine in zip(products, ratings.tolist(), engines, strict=True):
                answers[customer, product] = round(rating, 4), engine
        rows = ((customer, product, *answers[customer, product]) for customer, product in pairs)
        write_csv(sys.stdout, (*PAIR, "prediction", "engine"), rows)
