import sqlite3
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from storefront.backups.sqlite import back_up
from storefront.config.commands import IraCommand, progress


class Command(IraCommand):
    help = "Copies the embedded database to a new file. The site may keep running."
    migrates = False  # it changes nothing, so it suits a read-only folder and the eve of an upgrade

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            back_up(Path(options["file"]))
        except sqlite3.DatabaseError as error:
            raise CommandError(f"Nothing was saved: {error}.") from error
        progress.print(f"Saved {options['file']}")
