"""Placeholder pictures: an SVG for each product that has no image of its own."""

import re
from collections.abc import Mapping
from random import Random
from typing import Any

from storefront.placeholders import covers, drawings
from storefront.placeholders.genres import genre_of
from storefront.placeholders.svg import plain, tag

LONGEST_NAME = 200
COVERS = {  # by the whole name of any category on a path
    "e?books?|manuals?|novels?": covers.book,
    "cds?|music|records?|vinyl|albums?": covers.record,
    "videos?|films?|movies?|dvds?": covers.film,
    "software|video games?": covers.software,
}
COMPUTING = re.compile(
    r"\b(laptop|desktop|server|computer|electronic|peripheral|network|printing|gaming|parts"
    r"|accessories > (bags and sleeves|dock|charger|display|backup))",
    re.IGNORECASE,
)
FILM_TITLE = re.compile(r"(?P<title>.+?)(, (?P<article>The|An?))?( \(.+\))? \((?P<year>\d{4})\)")
FILM_GENRES = frozenset(
    "action adventure animation biography children comedy crime documentary drama family fantasy "
    "film-noir history horror musical mystery romance sci-fi short thriller war western".split()
)
CREATORS = "creator", "author", "artist", "director", "publisher", "make", "brand", "vendor"
FIGURES = "screen", "capacity", "output", "drive_bays", "cores", "memory", "length", "yield"


def picture_svg(
    product_id: str, name: str, category_paths: list[str], attributes: dict[str, Any]
) -> str:
    """A standalone square picture that fits the product's kind. Equal input gives equal output."""
    name, rng = plain(name)[:LONGEST_NAME], Random(plain(product_id))
    facts = {str(key).casefold(): plain(value) for key, value in attributes.items() if value}
    paths = sorted(category_paths)
    art = _cover(name, paths, facts, rng) or _thing(name, paths, facts, rng)
    return tag("svg", art, xmlns="http://www.w3.org/2000/svg", viewBox="0 0 400 400")


def _cover(name: str, paths: list[str], facts: Mapping[str, str], rng: Random) -> str | None:
    work = covers.Work(name, _first(facts, CREATORS), facts.get("year", ""))
    names = [part.casefold() for path in paths for part in path.split(" > ")]
    kinds = (draw for part in names for words, draw in COVERS.items() if re.fullmatch(words, part))
    draw = next(kinds, None)
    filmlike = draw is covers.film or not paths or not FILM_GENRES.isdisjoint(names)
    if filmlike and draw in (None, covers.film) and (dated := FILM_TITLE.fullmatch(name)):
        title = f"{dated['article'] or ''} {dated['title']}"
        draw, work = covers.film, covers.Work(title, work.creator, dated["year"])
    return draw(work, genre_of(paths).look(rng, name), rng) if draw else None


def _thing(name: str, paths: list[str], facts: Mapping[str, str], rng: Random) -> str:
    path = " ".join(paths)
    if COMPUTING.search(path):
        make = _first(facts, CREATORS) or name
        if drawn := drawings.hardware(name, path, make, _figure(facts), rng):
            return drawn
    return drawings.goods(name, path, rng)


def _figure(facts: Mapping[str, str]) -> str:
    """The figure that best tells this product from its neighbours, with a unit if it has none."""
    key = next((key for key in FIGURES if key in facts), "")
    value = facts.get(key, "")
    return f"{value} {key.split('_')[-1]}" if value.isdecimal() else value


def _first(facts: Mapping[str, str], keys: tuple[str, ...]) -> str:
    return next((facts[key] for key in keys if key in facts), "")
