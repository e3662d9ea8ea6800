"""How much one file may hold."""

from django.core.exceptions import ValidationError

MEGABYTE = 2**20
LARGEST_FILE = 512 * MEGABYTE  # also once unpacked
LONGEST_ROW = MEGABYTE  # characters
MAX_COLUMNS = 1_000
LONGEST_COLUMN_NAME = 500
MAX_FILES = 20  # in one upload
MAX_CELLS = 100_000_000
MAX_WORKBOOK_CELLS = 30_000_000  # a workbook is read whole, blank cells included


def check_size(size: int, what: str = "The file") -> None:
    if size > LARGEST_FILE:
        raise ValidationError(
            f"{what} is larger than {LARGEST_FILE // MEGABYTE} MB. Split it, and load the parts."
        )


def check_cells(cells: int, most: int) -> None:
    if cells > most:
        raise ValidationError(
            f"The table spans more than {most:,} cells. "
            "Delete unused rows and columns, or split it and load the parts."
        )
