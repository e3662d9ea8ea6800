import os
import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from django.core.management import CommandError

from storefront.catalogue.models import Store
from storefront.config.commands import IraCommand
from storefront.connectors.connecting import connect, disconnect
from storefront.connectors.models import Source
from storefront.connectors.syncing import keep_webhooks

# Each is read from the environment as IRA_ and its name in capitals.
SECRETS = "client_id", "client_secret", "access_token", "webhook_secret"
PROMPTS = {
    "woocommerce": {"client_id": "Consumer key", "client_secret": "Consumer secret"},
    "shopify": {"client_id": "Client id", "client_secret": "Client secret"},
}


class Command(IraCommand):
    help = (
        "Connects a store, new or not, to a shop or a product feed. It asks for the shop's key and "
        "secret, or takes them from IRA_CLIENT_ID and IRA_CLIENT_SECRET. With IRA_WEBHOOK_SECRET "
        "and no URL, the store accepts webhooks only. A feed's URL may be in IRA_FEED_URL."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("store")
        parser.add_argument("platform", choices=Source.Platform.values)
        parser.add_argument("url", nargs="?", default="", help="of the shop or the feed")
        parser.add_argument("--remove", action="store_true", help="disconnect; the data stays")

    def handle(self, *args: Any, **options: Any) -> None:
        slug, platform, url = options["store"], options["platform"], options["url"]
        if options["remove"]:
            sources = Source.objects.filter(store=Store.named(slug), platform=platform)
            if not (source := sources.first()):
                raise CommandError(f"{slug} is not connected to {platform}.")
            disconnect(source)
            self.stdout.write(f"Disconnected {source}.")
            return
        if platform == Source.Platform.FEED:
            source = connect(slug, platform, url or _secret("feed_url", "The feed's URL"), {})
        else:
            source = connect(slug, platform, url, _secrets(platform, url))
        self.stdout.write(f"Connected {slug} to {source}.")
        if source.url:
            keep_webhooks(source)
        if source.webhook_note:
            self.stdout.write(f"Webhooks are not registered. {source.webhook_note}")
        if source.url:
            self.stdout.write(f"A running site now reads it. So does `ira sync {slug}`.")
        else:
            self.stdout.write(f"Have the shop send its webhooks to {source.webhook_url}")


def _secrets(platform: str, url: str) -> dict[str, str]:
    found = {name: os.environ.get(f"IRA_{name.upper()}", "") for name in SECRETS}
    prompts = dict(PROMPTS[platform]) if url else {"webhook_secret": "Webhook secret"}
    if found["access_token"]:
        prompts.pop("client_id", None)
    return found | {name: _secret(name, prompt) for name, prompt in prompts.items()}


def _secret(name: str, prompt: str) -> str:
    variable = f"IRA_{name.upper()}"
    if not os.environ.get(variable) and not sys.stdin.isatty():
        raise CommandError(f"Set {variable}, or run this in a terminal to be asked for it.")
    return os.environ.get(variable) or getpass(f"{prompt}: ")
