import time
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from storefront.catalogue.models import Store
from storefront.config.commands import IraCommand
from storefront.connectors.deliveries import apply_waiting
from storefront.connectors.health import health_of
from storefront.connectors.models import Source
from storefront.connectors.syncing import NOT_READY_WAIT, ask_for_full_sync, sync


class Command(IraCommand):
    help = "Reads a store's connected sources now, in full, and says how each is doing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("store")

    def handle(self, *args: Any, **options: Any) -> None:
        store = Store.named(options["store"])
        if not (sources := Source.objects.filter(store=store)):
            raise CommandError(f"{store.slug} has no source. `ira connect` adds one.")
        while apply_waiting(store.slug):
            pass
        for source in sources:
            self.stdout.write(str(source))
            if source.url:
                ask_for_full_sync(source)
                while not sync(source, self.say):
                    time.sleep(NOT_READY_WAIT.total_seconds())
            health = health_of(source)
            for line in [f"{health.state}. {health.summary}", *health.problems]:
                self.say(line)
        if failed := [f"{source}: {source.error}" for source in sources if source.error]:
            raise CommandError("\n".join(failed))

    def say(self, line: str) -> None:
        self.stdout.write(f"  {line}")
