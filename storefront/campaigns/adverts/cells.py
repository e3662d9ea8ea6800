"""A cell is a slot and a kind of shopper, such as `home.buyer.3.7` for one in segments 3 and 7.

Traffic is forecast, and click rates are learnt, for each cell.
"""

from collections.abc import Iterable

PLACEMENT = "advert"  # in rules, and in the impression log
MAX_SEGMENTS = 8  # keeps a tag within its column


def cell_name(slot: str, standing: str, segments: Iterable[int]) -> str:
    return ".".join([slot, standing, *map(str, list(segments)[:MAX_SEGMENTS])])


def cell_parts(cell: str) -> tuple[str, str, list[int]]:
    slot, standing, *segments = cell.split(".")
    return slot, standing, list(map(int, segments))


def tag_of(cell: str, campaign: int, creative: int) -> str:
    """What the log keeps of an exposure. Both keys are 0 where the slot stayed empty."""
    return f"{cell}/{campaign}/{creative}"


def tag_parts(tag: str) -> tuple[str, int, int]:
    cell, campaign, creative = tag.split("/")
    return cell, int(campaign), int(creative)
