from argparse import ArgumentParser
from typing import Any

from recommender.registry import ENGINES
from storefront.catalogue.models import Store
from storefront.config.commands import IraCommand, progress
from storefront.serving.models import Snapshot
from storefront.serving.training.rebuild import build_now, rebuild


class Command(IraCommand):
    help = "Builds a store's engines and publishes them now."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("store")
        parser.add_argument(
            "--engine", action="append", choices=ENGINES, help="default: every engine that suits"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        store = Store.named(options["store"])
        with progress.status("Reading the store") as status:

            def build_and_report(snapshot: Snapshot, name: str) -> None:
                status.update(f"Building {name}")
                build = build_now(snapshot, name)
                outcome = (
                    f"skipped. {build.unsuited}" if build.unsuited else f"{build.seconds:.1f} s"
                )
                progress.print(f"{name}: {outcome}")

            rebuild(store, options["engine"], build_and_report)
