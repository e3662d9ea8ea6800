import sys
from argparse import ArgumentParser
from typing import Any

from storefront.catalogue.models import Store
from storefront.config.commands import IraCommand
from storefront.importing.exporting import EXPORTS
from storefront.importing.spreadsheets import write_csv


class Command(IraCommand):
    help = "Prints a store's products, customers or events as the CSV that `ira load` reads."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("store")
        parser.add_argument("what", choices=EXPORTS)

    def handle(self, *args: Any, **options: Any) -> None:
        store = Store.named(options["store"])
        write_csv(sys.stdout, *EXPORTS[options["what"]](store))
