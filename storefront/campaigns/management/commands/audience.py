from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError

from storefront.campaigns.mail.audience import HEADER, rank_audience
from storefront.catalogue.ids import clean_id
from storefront.catalogue.models import Store
from storefront.config.commands import IraCommand
from storefront.importing.spreadsheets import write_csv
from storefront.serving.runtime.state import store_state


class Command(IraCommand):
    help = "Prints the customers most likely to respond to products or keywords, as CSV."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("store")
        what = parser.add_mutually_exclusive_group(required=True)
        what.add_argument("--product", metavar="ID", nargs="+", action="extend", default=[])
        what.add_argument("--keywords", metavar="TEXT", default="")
        parser.add_argument("--top", type=int, help="all customers, unless given")
        parser.add_argument(
            "--repeats", action="store_true", help="rank those who already bought it like the rest"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        state = store_state(Store.named(options["store"]).slug)
        ids = [clean_id(id_) for id_ in options["product"]]
        if unknown := [id_ for id_ in ids if id_ not in state.catalogue.by_id]:
            raise ValidationError(f"{state.store.slug} has no product {unknown[0]!r}.")
        prospects = rank_audience(
            state,
            state.catalogue.find_ids(ids),
            keywords=options["keywords"],
            top=options["top"],
            repeats=options["repeats"],
        )
        write_csv(self.stdout, HEADER, (prospect.row for prospect in prospects))
