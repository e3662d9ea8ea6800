from argparse import ArgumentParser
from typing import Any

from storefront.config.commands import IraCommand, progress
from storefront.jobs import supervisor
from storefront.jobs.registry import QUEUES


class Command(IraCommand):
    help = "Runs jobs, and a scheduler, without the web server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--queue",
            action="append",
            choices=QUEUES,
            help="one process for each time it is given; default: one for each queue",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        progress.print("Running jobs until Ctrl-C.")
        supervisor.supervise(supervisor.workers(tuple(options["queue"] or QUEUES)))
