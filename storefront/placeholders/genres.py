"""The look of each genre: its colours, art and type."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from storefront.placeholders import palettes, patterns, scenes
from storefront.placeholders.lettering import AIRY, BOLD, ENGRAVED, ITALIC, POSTER, SERIF, Face
from storefront.placeholders.palettes import Palette
from storefront.placeholders.svg import rect

Motif = Callable[[Palette, Random], patterns.Art]


@dataclass(frozen=True)
class Look:
    colours: Palette
    art: str
    face: Face
    all_over: bool  # the art is a repeating pattern, so a label may lie on it


@dataclass(frozen=True)
class Genre:
    words: str  # a regular expression for the start of a word in a category's path
    schemes: Sequence[Palette]
    motifs: Sequence[Motif]
    faces: Sequence[Face]

    def look(self, rng: Random, title: str = "") -> Look:
        """A title that names a colour or a subject gets it."""
        schemes, motifs = self.schemes, self.motifs
        if _holds(title, "blue"):
            schemes = [scheme for scheme in schemes if scheme.is_blue] or schemes
        motifs = [motif for words, motif in SUBJECTS.items() if _holds(title, words)] or motifs
        colours, motif = rng.choice(schemes), rng.choice(motifs)
        art = rect(0, 0, 100, 100, colours.ground) + "".join(motif(colours, rng))
        all_over = motif in (patterns.damask, patterns.tiles, patterns.hexagons)
        return Look(colours, art, rng.choice(self.faces), all_over)


SUBJECTS: dict[str, Motif] = {
    "sea|mer|lake|waves?|voyage|flood|jaws|nemo|water|moby": patterns.waves,
    "space|star wars|planets?|galaxy|cosmos|apollo 13|martian|interstellar|centauri": scenes.planet,
    "moon|moonlight|gravity|solaris|homeworld": scenes.eclipse,
    "dune|arabia|everest|mountains?": scenes.mountains,
    "road|rally|racing|prix|run|trail": scenes.road,
    "city|simcity|metropolis|tokyo|manhattan|midnight|apartment": scenes.skyline,
    "castle|thrones?|empires|grail": scenes.castle,
    "piano|nocturnes|goldberg|köln|waltz": patterns.piano,
    "oz|rainbow": scenes.rainbow,
    "vertigo|inception|psycho": patterns.spiral,
    "chess(master)?": patterns.chequers,
}
GENRES = [
    Genre(
        "jazz|soul|blues|music writing",
        palettes.CLUB,
        [
            patterns.bars,
            patterns.piano,
            patterns.trumpet,
            patterns.discs,
            patterns.rings,
            patterns.tiles,
        ],
        [BOLD, POSTER, SERIF],
    ),
    Genre(
        "crime|noir|myster|thriller|horror",
        palettes.NOIR,
        [scenes.skyline, scenes.stranger, patterns.spiral, scenes.road],
        [POSTER, BOLD],
    ),
    Genre(
        "science fiction|sci-fi",
        palettes.COSMIC,
        [scenes.planet, scenes.eclipse, scenes.horizon, scenes.rocket, patterns.orbits],
        [AIRY, POSTER],
    ),
    Genre(
        "child|family|animation|learning",
        palettes.BRIGHT,
        [scenes.balloons, scenes.rainbow, scenes.hills, patterns.waves],
        [BOLD, SERIF],
    ),
    Genre(
        "fantasy", palettes.WILD, [scenes.castle, scenes.mountains, scenes.sword], [ENGRAVED, SERIF]
    ),
    Genre(
        "classical|opera",
        palettes.CLOTH,
        [patterns.staves, patterns.damask, patterns.piano],
        [ITALIC, ENGRAVED],
    ),
    Genre("classics|poetry", palettes.CLOTH, [patterns.damask], [ITALIC, SERIF]),
    Genre("musical|show tunes", palettes.CLUB, [scenes.stage, patterns.rays], [ENGRAVED, SERIF]),
    Genre(
        "comed|humou?r",
        palettes.BRIGHT,
        [patterns.rays, patterns.halftone, patterns.tiles, patterns.rings],
        [BOLD, POSTER],
    ),
    Genre(
        "rock|hip-hop|pop|metal",
        palettes.LOUD,
        [patterns.bolt, patterns.halftone, patterns.bars, patterns.waves, patterns.rings],
        [POSTER, BOLD],
    ),
    Genre("folk|country|western", palettes.WILD, [scenes.hills, scenes.road], [SERIF, ITALIC]),
    Genre("manual|handbook", palettes.GALLERY, [patterns.hexagons, patterns.orbits], [BOLD]),
    Genre("strategy", palettes.WILD, [patterns.hexagons, scenes.castle], [ENGRAVED]),
    Genre("adventure games", palettes.COSMIC, [patterns.sprite, scenes.mountains], [POSTER]),
    Genre("board|puzzle", palettes.BRIGHT, [patterns.chequers, patterns.tiles], [BOLD]),
    Genre("racing|flight", palettes.LOUD, [scenes.road, scenes.horizon], [POSTER]),
    Genre(
        "adventure|action|war",
        palettes.WILD,
        [scenes.mountains, scenes.road, patterns.waves],
        [POSTER, ENGRAVED],
    ),
    Genre(
        "science|history|documentary",
        palettes.GALLERY,
        [patterns.orbits, patterns.halftone, patterns.rings],
        [SERIF, BOLD],
    ),
]
ANY_GENRE = Genre(
    "",
    palettes.GALLERY,
    [patterns.pebbles, patterns.discs, patterns.waves, patterns.tiles, scenes.hills],
    [SERIF, ITALIC, AIRY],
)
WALLPAPER = Genre(
    "", palettes.COSMIC, [patterns.waves, scenes.mountains, scenes.planet, scenes.horizon], [BOLD]
)


def genre_of(category_paths: Sequence[str]) -> Genre:
    paths = " ".join(category_paths).casefold()
    return next((genre for genre in GENRES if re.search(rf"\b({genre.words})", paths)), ANY_GENRE)


def _holds(title: str, words: str) -> bool:
    return bool(re.search(rf"\b({words})\b", title, re.IGNORECASE))
