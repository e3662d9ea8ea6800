from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from storefront.backups.sqlite import back_up
from storefront.config.commands import IraCommand, progress


class Command(IraCommand):
    help = "Copies the embedded database to a new file. The site may keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        back_up(Path(options["file"]))
        progress.print(f"Saved {options['file']}")
