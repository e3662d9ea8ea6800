import os
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from storefront.catalogue.models import Store
from storefront.config.commands import IraCommand, progress
from storefront.demo import example, opening
from storefront.demo.script import STORES
from storefront.demo.seeding import seed
from storefront.jobs import server


class Command(IraCommand):
    help = "Seeds the two demo stores if they are absent, builds them, then serves."

    def add_arguments(self, parser: ArgumentParser) -> None:
        server.add_arguments(parser)
        parser.add_argument("--no-serve", action="store_true", help="seed and build, then stop")

    def handle(self, *args: Any, **options: Any) -> None:
        if not options["no_serve"]:
            server.check_port(options["host"], options["port"])
        opening.queue_the_rest([store for slug in STORES if (store := self.open_store(slug))])
        if options["no_serve"]:
            self.open_example(settings.SITE_URL)
            self.say(self.how_to_sign_in())
        else:
            os.environ.setdefault("IRA_LOG_JOBS", "off")  # its lines would bury the password
            server.serve(options["host"], options["port"], options["workers"], on_ready=self.greet)

    def open_store(self, slug: str) -> Store | None:
        with progress.status(f"Seeding {slug} with a year of simulated shoppers"):
            store = seed(slug)
        if not store.is_demo:
            progress.print(f"Your own store is named {slug}, so that demo store is left out.")
            return None
        with progress.status(f"Building {slug}"):
            opening.build_first(store)
        progress.print(f"{store} ({slug}) is ready.")
        return store

    def greet(self, url: str) -> None:
        self.say(f"\nThe shop is open at {url}/ until Ctrl-C.\nStaff console: {url}/console/")
        self.open_example(url)
        self.say(self.how_to_sign_in())

    def open_example(self, url: str) -> None:
        for store in Store.objects.filter(is_demo=True, slug__in=STORES).reverse()[:1]:
            self.say(f"Strips on another site: {example.connect(store, url)}")

    def how_to_sign_in(self) -> str:
        """The account is made only now, so a start that fails cannot lose its password."""
        password = opening.create_staff()
        staff = opening.staff_member()
        if staff is None:
            return "No staff account is active. Make one with `ira createsuperuser`."
        reset = f"`ira changepassword {staff}` resets it."
        if password:
            return (
                f"Sign in as {staff} with the password {password}\nIt is shown only once. {reset}"
            )
        return f"Sign in as {staff} with the password that you were given. {reset}"

    def say(self, text: str) -> None:
        self.stdout.write(text)
        self.stdout.flush()
