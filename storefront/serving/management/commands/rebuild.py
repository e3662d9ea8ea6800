from argparse import ArgumentParser
from typing import Any

from recommender.registry import ENGINES
from storefront.catalogue.models import Store
from storefront.config.commands import IraCommand, progress
from storefront.serving.tasks import queue_prestoring
from storefront.serving.training.rebuild import build_engine, build_order, prune, take_snapshot


class Command(IraCommand):
    help = "Builds a store's engines and publishes them now."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("store")
        parser.add_argument(
            "--engine", action="append", choices=ENGINES, help="default: every engine that suits"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        store = Store.named(options["store"])
        with progress.status("Reading the store"):
            snapshot = take_snapshot(store)
        for name in build_order(options["engine"], snapshot):
            with progress.status(f"Building {name}"):
                build = build_engine(snapshot, name)
            outcome = f"skipped. {build.unsuited}" if build.unsuited else f"{build.seconds:.1f} s"
            progress.print(f"{name}: {outcome}")
            if name == "auto":
                queue_prestoring(store)
        prune(store)
