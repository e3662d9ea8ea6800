import sys
from argparse import ArgumentParser
from typing import Any

from storefront.catalogue.models import Store
from storefront.config.commands import IraCommand, progress
from storefront.importing.spreadsheets import use_utf8
from storefront.importing.undo import latest, undo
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
        if earlier := latest(store):
            self.stdout.write(
                f"The import of {earlier.files} before it still stands. "
                "To take that back too, run this again."
            )
        progress.print(f"To build its recommendations now, run: ira rebuild {store.slug}")
