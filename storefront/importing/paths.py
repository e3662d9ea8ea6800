"""Categories in a cell: `Books > Crime|Gifts`, and `CDs > Jazz >> Moods` for a further parent."""

from collections.abc import Iterable

from storefront.catalogue.models import PATH_SEPARATOR
from storefront.importing.cells import Unreadable

UNDER = ">>"
LONGEST_NAME, LONGEST_PATH = 200, 1000


def parse_paths(written: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(_path, written))))


def parse_links(cell: str) -> list[tuple[str, str]]:
    """(child, further parent) pairs, or none if any of them is malformed."""
    links = [list(map(_path, link.split(UNDER))) for link in cell.split("|") if link.strip()]
    well_formed = all(len(link) == 2 and all(link) for link in links)
    return [(link[0], link[1]) for link in links] if well_formed else []


def lineage(path: str) -> list[str]:
    """`A > B` gives `A` and `A > B`."""
    names = path.split(PATH_SEPARATOR)
    return [PATH_SEPARATOR.join(names[: depth + 1]) for depth in range(len(names))]


def _path(written: str) -> str:
    names = [name.strip().replace("|", "/") for name in written.split(">") if name.strip()]
    path = PATH_SEPARATOR.join(names)
    if len(path) > LONGEST_PATH or any(len(name) > LONGEST_NAME for name in names):
        raise Unreadable(f"has a name over {LONGEST_NAME} or a path over {LONGEST_PATH} characters")
    return path
