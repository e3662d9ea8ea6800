import sys
from argparse import ArgumentParser
from typing import Any

from storefront.catalogue.models import Store
from storefront.config.commands import IraCommand, progress
from storefront.importing.spreadsheets import use_utf8
from storefront.importing.undo import undo
from storefront.jobs.queue import enqueue


class Command(IraCommand):
    help = "Takes back a store's latest import, for seven days. What shoppers did since stays."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("store")

    def handle(self, *args: Any, **options: Any) -> None:
        store = Store.named(options["store"])
        record = undo(store)
        enqueue("rebuild", store.slug)
        use_utf8(sys.stdout)
        self.stdout.write(f"Took back the import of {record.files}.")
        progress.print(f"To build its recommendations now, run: ira rebuild {store.slug}")
