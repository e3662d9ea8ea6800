from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from storefront.api.models import SHOWN_CHARACTERS, ApiKey, clean_origins
from storefront.catalogue.models import Store
from storefront.config.commands import IraCommand, progress


class Command(IraCommand):
    help = "Prints a new API key for a store, once. Also lists and revokes keys."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("store")
        parser.add_argument("--name", default="", help="who or what will use the key")
        instead = parser.add_mutually_exclusive_group()
        instead.add_argument("--read-only", action="store_true", help="it may change nothing")
        instead.add_argument("--public", action="store_true", help="for browsers; needs --origin")
        instead.add_argument("--list", action="store_true", help="list the store's keys")
        instead.add_argument("--revoke", metavar="KEY", help="a key, or its start as listed")
        parser.add_argument(
            "--origin",
            nargs="+",
            action="extend",
            default=[],
            metavar="URL",
            help="a site that may use the public key, such as https://shop.example.com",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        store = Store.named(options["store"])
        keys = ApiKey.objects.filter(store=store).order_by("pk")
        if options["public"] != bool(options["origin"]):
            raise CommandError("--public and --origin go together.")
        if options["list"]:
            for key in keys:
                about = " ".join([key.name, *key.origins.split()]).strip()
                self.stdout.write(
                    f"{key.prefix}  {key.created_at:%Y-%m-%d}  {key.rights:9}  {about}"
                )
        elif options["revoke"] is not None:
            if not (named := keys.filter(prefix=options["revoke"][:SHOWN_CHARACTERS])):
                raise CommandError(f"{store.slug} has no such key. --list shows its keys.")
            for key in named:
                key.revoke()
                progress.print(f"Revoked {key}")
        else:
            key = ApiKey(store=store, name=options["name"], read_only=options["read_only"])
            key.origins = clean_origins(options["origin"])
            key.clean_fields(exclude=["prefix", "digest", "revoked_at", "first_view_at"])
            self.stdout.write(key.issue())
            if key.is_public:
                progress.print(f"Sign customers' ids with the secret {key.signing_secret}")
