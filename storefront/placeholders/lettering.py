"""Sets words in a box. A picture cannot load a font, so widths are generous estimates."""

import re
import unicodedata
from dataclasses import dataclass

from storefront.placeholders.svg import group, plain, text

SANS_FAMILY = "Inter,'Helvetica Neue',Arial,'Liberation Sans',sans-serif"
SERIF_FAMILY = "Georgia,'Times New Roman','Liberation Serif',serif"
LONGEST_TEXT = 120
SMALLEST = 0.42  # of the size that was asked for; what does not fit then is cut short
LEADING = 1.1
AFTER_A_BREAK = re.compile(r"(?<= )|(?<=\w\w[-/])(?=\w{3})")

EMS = {
    character: width
    for width, characters in {
        0.29: " ijlI.,:;'!|",
        0.41: "frt()-/1",
        0.9: "mw%",
        1: "MW@",
        0.77: "ACDGHNOQUVX&",
    }.items()
    for character in characters
}


@dataclass(frozen=True)
class Face:
    family: str
    weight: int = 400
    capitals: bool = False
    italic: bool = False
    spacing: float = 0  # in ems

    def width(self, words: str) -> float:
        """In ems."""
        boldness = 1.05 if self.weight > 500 else 0.97
        return sum(_ems(character) * boldness + self.spacing for character in words)


BOLD = Face(SANS_FAMILY, 800, spacing=-0.025)
POSTER = Face(SANS_FAMILY, 800, capitals=True)
AIRY = Face(SANS_FAMILY, 500, capitals=True, spacing=0.12)
CREDIT = Face(SANS_FAMILY, 600, capitals=True, spacing=0.09)
SERIF = Face(SERIF_FAMILY, 700)
ITALIC = Face(SERIF_FAMILY, 400, italic=True)
ENGRAVED = Face(SERIF_FAMILY, 700, capitals=True, spacing=0.04)


def letter(
    words: str,
    face: Face,
    box: tuple[float, float, float, float],
    size: float,
    colour: str,
    anchor: str = "middle",
) -> str:
    """The words, as large as fit up to `size`, centred in the height of (x, y, width, height)."""
    x, y, width, height = box
    words = plain(words)[:LONGEST_TEXT]
    lines, size = fit(words.upper() if face.capitals else words, face, width, height, size)
    baseline = y + (height - LEADING * size * (len(lines) - 1)) / 2 + 0.35 * size
    x += width / 2 if anchor == "middle" else 0
    return group(
        *(text(words, x=x, y=baseline + at * LEADING * size) for at, words in enumerate(lines)),
        fill=colour,
        stroke="none",
        font_family=face.family,
        font_size=size,
        font_weight=face.weight,
        font_style="italic" if face.italic else "normal",
        letter_spacing=face.spacing * size,
        text_anchor=anchor,
    )


def fit(
    words: str, face: Face, width: float, height: float, largest: float
) -> tuple[list[str], float]:
    size = largest
    while True:
        lines, most = _wrap(words, face, width / size), max(1, int(height / size / LEADING))
        if len(lines) <= most and all(face.width(line) <= width / size for line in lines):
            return _balanced(words, face, width / size, len(lines)), size
        if size < SMALLEST * largest:
            kept = [*lines[: most - 1], " ".join(lines[most - 1 :])]
            return [_shortened(line, face, width / size) for line in kept if line], size
        size *= 0.95


def _wrap(words: str, face: Face, room: float) -> list[str]:
    lines: list[str] = []
    for piece in AFTER_A_BREAK.split(words):
        if lines and face.width((lines[-1] + piece).rstrip()) <= room:
            lines[-1] += piece
        else:
            lines.append(piece)
    return [line.rstrip() for line in lines if line]


def _balanced(words: str, face: Face, room: float, count: int) -> list[str]:
    """The narrowest wrapping with no more lines, so that no word is left alone on the last."""
    while room > 1 and len(_wrap(words, face, 0.92 * room)) == count:
        room *= 0.92
    return _wrap(words, face, room)


def _shortened(line: str, face: Face, room: float) -> str:
    while face.width(line) > room and len(line) > 1:
        line = line[:-2] + "…"
    return line


def _ems(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return 1.1
    return EMS.get(character, 0.68 if character.isupper() else 0.59)
