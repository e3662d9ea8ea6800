"""Books, records, films and software boxes, on a square of 400."""

from dataclasses import dataclass
from random import Random

from storefront.placeholders.genres import Look
from storefront.placeholders.lettering import CREDIT, POSTER, letter
from storefront.placeholders.palettes import BLACK, PAPER, WHITE
from storefront.placeholders.svg import circle, group, line, rect, shape, window

CASE = "#23252e"


@dataclass(frozen=True)
class Work:
    title: str
    creator: str
    year: str


def book(work: Work, look: Look, rng: Random) -> str:
    width, height = 236, 352
    return group(
        _shadow(width + 5, height),
        rect(8, 4, width - 3, height - 8, "#e9e2d0", rx=2),
        _front(work, look, rng, width, height),
        rect(0, 0, 8, height, BLACK, opacity=0.16),
        rect(8, 0, 1.5, height, WHITE, opacity=0.25),
        _edge(width, height),
        transform="translate(80 22)",
    )


def record(work: Work, look: Look, rng: Random) -> str:
    side, centre = 304, 226
    grooves = (circle(centre, 152, radius, "none") for radius in (136, 126, 116, 104, 92, 144))
    return group(
        circle(centre, 152, 144, "#141418"),
        group(*grooves, stroke="#4a4b57", stroke_width=1),
        shape(f"M{centre} 152l112-90a144 144 0 0 1 26 48Z", WHITE, opacity=0.12),
        _shadow(side, side),
        _front(work, look, rng, side, side),
        _edge(side, side),
        transform="translate(15 46)",
    )


def film(work: Work, look: Look, rng: Random) -> str:
    width, height, colours = 236, 320, look.colours
    poster = (
        rect(0, 0, width, height, colours.ground),
        window(0, 0, width, 204, look.art),
        letter(work.title, look.face, (14, 212, width - 28, 76), 36, colours.ink),
        letter(work.creator, CREDIT, (14, 291, width - 28, 20), 12, colours.ink),
    )
    return group(
        _shadow(width + 14, height + 34),
        rect(0, 0, width + 14, height + 34, CASE, rx=9),
        line("M12 14H92M160 14H240", "#8b8fa0", 7, stroke_dasharray="5 5"),
        letter(work.year or "Film", CREDIT, (95, 5, 60, 18), 12, WHITE),
        group(*poster, transform="translate(7 27)"),
        shape("M7 27H120L7 190Z", WHITE, opacity=0.06),
        _edge(width + 14, height + 34, 9),
        transform="translate(75 21)",
    )


def software(work: Work, look: Look, rng: Random) -> str:
    width, height, depth, colours = 244, 316, 42, look.colours
    spine = letter(work.title, POSTER, (20, -depth + 8, height - 40, depth - 16), 16, colours.ink)
    return group(
        _shadow(width + 6, height),
        shape(f"M0 0l{depth}-21h{width}l{-depth} 21Z", colours.first),
        group(
            rect(0, 0, depth, height, colours.ground),
            group(spine, transform="rotate(90)"),
            rect(0, 0, depth, height, BLACK, opacity=0.3),
            _edge(depth, height),
            transform=f"translate({width})skewY(-26.57)",
        ),
        rect(0, 0, width, height, colours.ground),
        letter(work.title, look.face, (16, 12, width - 32, 84), 38, colours.ink),
        window(0, 106, width, 178, look.art),
        rect(0, 284, width, 32, CASE),
        circle(22, 300, 9, "#d9dce6") + circle(22, 300, 2.5, CASE),
        letter(work.creator, CREDIT, (40, 290, width - 54, 20), 12, WHITE, "start"),
        _edge(width, height),
        transform="translate(57 50)",
    )


def _front(work: Work, look: Look, rng: Random, width: float, height: float) -> str:
    layouts = [_labelled] if look.all_over else [_art_above, _art_below, _framed]
    ground = rect(0, 0, width, height, look.colours.ground)
    return ground + rng.choice(layouts)(work, look, width, height)


def _art_above(work: Work, look: Look, width: float, height: float) -> str:
    split = 0.6 * height
    words = _words(work, look, (22, split + 8, width - 42, height - split - 20), "start")
    return window(0, 0, width, split, look.art) + words


def _art_below(work: Work, look: Look, width: float, height: float) -> str:
    split = 0.4 * height
    words = _words(work, look, (22, 12, width - 40, split - 20), "middle")
    return window(0, split, width, height - split, look.art) + words


def _framed(work: Work, look: Look, width: float, height: float) -> str:
    return (
        rect(0, 0, width, height, PAPER)
        + letter(work.creator, CREDIT, (22, 12, width - 40, 28), 14, BLACK)
        + window(22, 46, width - 40, height - 138, look.art)
        + letter(work.title, look.face, (22, height - 86, width - 40, 76), 34, BLACK)
    )


def _labelled(work: Work, look: Look, width: float, height: float) -> str:
    left, top, wide, tall = 30, height / 2 - 82, width - 56, 148
    return (
        window(0, 0, width, height, look.art)
        + rect(left, top, wide, tall, PAPER)
        + rect(left + 5, top + 5, wide - 10, tall - 10, "none", stroke=BLACK, stroke_width=0.8)
        + letter(work.title, look.face, (left + 13, top + 14, wide - 26, 86), 32, BLACK)
        + letter(work.creator, CREDIT, (left + 13, top + 104, wide - 26, 30), 12, BLACK)
    )


def _words(work: Work, look: Look, box: tuple[float, float, float, float], anchor: str) -> str:
    x, y, width, height = box
    ink = look.colours.ink
    title = letter(work.title, look.face, (x, y, width, height - 28), 42, ink, anchor)
    return title + letter(work.creator, CREDIT, (x, y + height - 27, width, 27), 14, ink, anchor)


def _shadow(width: float, height: float) -> str:
    layers = (
        rect(-grow, 6 - grow / 2, width + 2 * grow, height - 3 + 2 * grow, BLACK, rx=4 + grow)
        for grow in (1, 3, 5, 7)
    )
    return group(*layers, fill_opacity=0.04)


def _edge(width: float, height: float, radius: float = 0) -> str:
    """A grey hairline, which parts a pale cover from a light page and a dark one from a dark."""
    return rect(0, 0, width, height, "none", rx=radius, stroke="#888", stroke_opacity=0.4)
