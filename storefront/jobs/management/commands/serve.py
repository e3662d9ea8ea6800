from argparse import ArgumentParser
from typing import Any

from storefront.config.commands import IraCommand
from storefront.jobs import server


class Command(IraCommand):
    help = "Runs the web server, the workers and the scheduler. One signal stops them all."

    def add_arguments(self, parser: ArgumentParser) -> None:
        server.add_arguments(parser)
        parser.add_argument("--web-only", action="store_true", help="leave jobs to `ira worker`")

    def handle(self, *args: Any, **options: Any) -> None:
        server.serve(options["host"], options["port"], options["workers"], options["web_only"])
