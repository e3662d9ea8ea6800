from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from storefront.backups.sqlite import restore
from storefront.config.commands import IraCommand, prepare_database, progress


class Command(IraCommand):
    help = "Replaces the embedded database with a backup, and keeps a copy of the replaced one."
    migrates = False  # it may be damaged

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        kept = restore(Path(options["file"]))
        prepare_database()
        if kept:
            progress.print(f"The replaced database is now {kept}")
        progress.print("Restored. `ira serve` rebuilds any snapshot that is missing.")
