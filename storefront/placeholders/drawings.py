"""Line drawings of things, chosen by the words that name them.

The TOML files beside this one hold the drawings, on a square of 100, with `$name` for a colour.
"""

import re
import tomllib
from functools import cache
from importlib.resources import files
from random import Random
from string import Template, capwords

from storefront.placeholders.genres import WALLPAPER
from storefront.placeholders.lettering import BOLD, SERIF, letter
from storefront.placeholders.svg import circle, group, line, rect, shape, tag

OUTLINE = "#232838"
SILVER, GRAPHITE = ("#eef0f5", "#c3c9d6"), ("#636b80", "#464d60")
HUES = {  # full and pale
    "red": ("#dd4b43", "#f9d9d2"),
    "orange": ("#ef8a3c", "#fde3c6"),
    "yellow|gold|brass": ("#edb83a", "#fcf0c6"),
    "green|mint": ("#4ea577", "#d5eedb"),
    "teal|turquoise|aqua": ("#2ba5ab", "#cfeeed"),
    "blue|navy": ("#4a7fdb", "#d6e4fa"),
    "purple|lilac|violet": ("#8d6ad6", "#e6dcf8"),
    "pink|rose": ("#ec82a4", "#fce0e8"),
}
NEUTRALS = {
    "white|ivory|cream": ("#f7f0e0", "#fff"),
    "black|charcoal": ("#5a5f70", "#d9dbe3"),
    "silver|grey|gray|zinc": ("#aeb6c4", "#eceff4"),
    "brown|wood|wooden|wicker": ("#b9855a", "#f1dfc8"),
}
PRINTS = {
    "spot|dot": circle(2, 2, 1.2, "#fff") + circle(6, 6, 1.2, "#fff"),
    "stripe": rect(0, 0, 3, 8, "#fff", opacity=0.7),
    "gingham|check|tartan": shape("M0 0h4v8H0Z", "#fff6") + shape("M0 0h8v4H0Z", "#fff6"),
    "paisley|floral|vintage": line("M2 4h4M4 2v4", "#fff9", 1.4, stroke_linecap="round"),
}
PACKETS = "packet", "labelled tin", "swing tag"


def hardware(name: str, path: str, make: str, figure: str, rng: Random) -> str | None:
    """Each make keeps its colour. The figure, such as a capacity, tells near twins apart."""
    drawing = _named("hardware", name) or _named("hardware", path)
    if drawing is None:
        return None
    accent, pale = Random(make).choice(list(HUES.values()))
    dark = re.search("gaming|server|workstation|graphics", path, re.IGNORECASE)
    body, shade = GRAPHITE if dark else rng.choice([SILVER, SILVER, GRAPHITE, (pale, SILVER[1])])
    colours = {"body": body, "shade": shade, "accent": accent, "pale": pale}
    inked = _inked(drawing, **colours, art=WALLPAPER.look(rng).art)
    if not figure:
        return inked
    badge = rect(262, 330, 116, 40, OUTLINE, rx=20, stroke=accent, stroke_width=2)
    return inked + badge + letter(figure, BOLD, (272, 337, 96, 26), 22, "#fff")


def goods(name: str, path: str, rng: Random) -> str:
    """Takes its colour and print from its name. An unknown thing is a packet with a label."""
    drawing = _named("goods", name) or _named("subjects", name) or _named("goods", path)
    drawing = drawing or _drawings("goods")[rng.choice(PACKETS)]
    hue, other = rng.sample(list(HUES.values()), 2)
    named = (
        pair for words, pair in (HUES | NEUTRALS).items() if _mentions(name, rf"\b({words})\b")
    )
    body, pale = next(named, hue)
    marks = next((marks for words, marks in PRINTS.items() if _mentions(name, words)), "")
    tile = rect(0, 0, 8, 8, body), marks
    cloth = tag("pattern", *tile, id="print", width=8, height=8, patternUnits="userSpaceOnUse")
    label = letter(
        capwords(name) if name.isupper() else name, SERIF, (33, 44, 34, 22), 7.5, OUTLINE
    )
    colours = {"body": "url(#print)" if marks else body, "pale": pale, "accent": other[0]}
    return (cloth if marks else "") + _inked(drawing, **colours, shade=body, label=label)


def _inked(drawing: str, **parts: str) -> str:
    return circle(200, 200, 178, parts["accent"], opacity=0.24) + group(
        Template(drawing).substitute(parts, dark=OUTLINE, white="#fffdf8", gold="#f0c24b"),
        fill=parts["body"],
        stroke=OUTLINE,
        stroke_width=0.9,
        stroke_linejoin="round",
        transform="scale(4)",
    )


def _named(kind: str, text: str) -> str | None:
    """The last noun decides: a laptop stand is a stand. Of two that end together, the longer."""
    found = [
        (match.end(), -match.start(), drawing)
        for words, drawing in _drawings(kind).items()
        for match in re.finditer(rf"\b({words})(e?s)?\b", text, re.IGNORECASE)
    ]
    return max(found)[2] if found else None


def _mentions(name: str, words: str) -> bool:
    return bool(re.search(words, name, re.IGNORECASE))


@cache
def _drawings(kind: str) -> dict[str, str]:
    return tomllib.loads(files(__package__).joinpath(f"{kind}.toml").read_text("utf-8"))
