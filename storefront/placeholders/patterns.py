"""Abstract art for covers, drawn on a square of 100 over the palette's ground."""

from collections.abc import Iterator
from itertools import cycle, product
from math import cos, hypot, radians, sin
from random import Random

from storefront.placeholders.palettes import Palette
from storefront.placeholders.svg import circle, group, line, rect, shape

Art = Iterator[str]


def bars(colours: Palette, rng: Random) -> Art:
    width = rng.choice([10, 12.5])
    for at in range(round(100 / width)):
        top, colour = rng.uniform(12, 48), rng.choice(colours.accents)
        yield rect(at * width + 1, top, width - 2, rng.uniform(28, 48), colour)
    yield circle(rng.uniform(25, 75), rng.uniform(35, 60), 9, colours.ink)


def piano(colours: Palette, rng: Random) -> Art:
    yield circle(rng.uniform(25, 75), 42, 27, colours.first)
    white = (rect(at * 11 - 20, 48, 10, 80, colours.second) for at in range(13))
    black = (rect(at * 11 - 12.7, 47, 6.4, 23, colours.ground) for at in (1, 2, 4, 5, 6, 8, 9, 11))
    yield group(*white, *black, transform=f"rotate({rng.choice([-16, -9, 9, 16])} 50 50)")


def trumpet(colours: Palette, rng: Random) -> Art:
    yield circle(rng.uniform(38, 62), 50, rng.uniform(27, 36), colours.third)
    tubes = "M9 47H66M36 47h22a8 8 0 0 1 0 16H30a6 6 0 0 1 0-12h6M39 40v27M45 40v27M51 40v27"
    yield group(
        line(tubes, colours.first, 3, stroke_linecap="round"),
        shape("M60 45.5C76 45 84 41 90 32V62C84 53 76 49 60 48.5Z", colours.first),
        line("M37 37h4m2 0h4m2 0h4M8 44v6M90 32V62", colours.second, 2.2, stroke_linecap="round"),
        transform=f"rotate({rng.uniform(-22, 6):.0f} 50 50)",
    )


def rings(colours: Palette, rng: Random) -> Art:
    x, y, drift = rng.uniform(30, 70), rng.uniform(40, 60), rng.choice([0, 0.35, -0.35])
    for radius, colour in zip(range(66, 0, -8), cycle([*colours.accents, colours.ground])):
        yield circle(x + drift * radius, y, radius, colour)


def discs(colours: Palette, rng: Random) -> Art:
    for at, colour in enumerate(reversed(colours.accents)):
        yield circle(27 + 23 * at, rng.uniform(38, 62), rng.uniform(17, 27), colour, opacity=0.9)
    for at in range(4):
        yield line(f"M0 {47 + 4 * at}L100 {40 + 4 * at}", colours.ground, 0.8)


def rays(colours: Palette, rng: Random) -> Art:
    x, y, step = rng.choice([30, 50, 70]), rng.uniform(45, 65), rng.choice([20, 24, 30])
    for angle in range(0, 360, step):
        left, right = (_towards(x, y, angle + turn, 130) for turn in (0, step / 2))
        yield shape(f"M{x} {y:.1f}L{left} {right}Z", colours.first)
    yield circle(x, y, 20, colours.ground)
    yield circle(x, y, 16, colours.second)


def tiles(colours: Palette, rng: Random) -> Art:
    outlines = "M0 0H25A25 25 0 0 1 0 25Z", "M0 0H25L0 25Z", "M0 0H25A1 1 0 0 1 0 0Z"
    for x, y in product(range(0, 100, 25), repeat=2):
        back, front = rng.sample([colours.ground, *colours.accents], 2)
        place = f"translate({x} {y})rotate({90 * rng.randrange(4)} 12.5 12.5)"
        yield rect(x, y, 25.2, 25.2, back) + shape(rng.choice(outlines), front, transform=place)


def halftone(colours: Palette, rng: Random) -> Art:
    centre_x, centre_y = rng.uniform(25, 75), rng.uniform(35, 65)
    yield circle(100 - centre_x, 100 - centre_y, 26, colours.second)
    for x, y in product(range(5, 100, 10), repeat=2):
        radius = 5.6 - hypot(x - centre_x, y - centre_y) / 13
        yield circle(x, y, max(0.5, radius), colours.first)


def waves(colours: Palette, rng: Random) -> Art:
    height, shift = rng.uniform(8, 20), rng.uniform(-5, 5)
    for at, colour in zip(range(7), cycle(colours.accents)):
        start = f"M{shift * at - 40:.1f} {22 + 12 * at}q15 {-height:.1f} 30 0"
        yield shape(f"{start}{'t30 0' * 5}V110H-40Z", colour)


def bolt(colours: Palette, rng: Random) -> Art:
    stripes = (
        rect(-30, 32 + 13 * at, 160, 10, colour) for at, colour in enumerate(colours.accents)
    )
    yield group(*stripes, transform=f"rotate({rng.choice([-24, -12, 0, 18])} 50 50)")
    flash = "M58 14 30 55H47L41 86 71 43H53Z"
    yield shape(flash, colours.ink, stroke=colours.ground, stroke_width=3, stroke_linejoin="round")


def staves(colours: Palette, rng: Random) -> Art:
    swing = rng.uniform(-22, 22)
    yield circle(rng.uniform(30, 70), 50, 30, colours.third)
    for at in range(5):
        yield line(f"M0 {38 + 6 * at}q25 {swing:.1f} 50 0t50 0", colours.first, 0.6)
    for x in range(16, 90, 16):
        y = 46 + 3 * rng.randrange(6) + swing / 2 * sin(radians(3.6 * x))
        yield circle(x, y, 3.4, colours.second)
        yield line(f"M{x + 2.9} {y:.1f}v-19q1 5 6 7", colours.second, 1.1)


def damask(colours: Palette, rng: Random) -> Art:
    ornament = rng.choice(
        [
            "M0-6Q1-1 5 0Q1 1 0 6Q-1 1-5 0Q-1-1 0-6Z",
            "M0 6C-6 1-3-4 0-7C3-4 6 1 0 6Z",
            "M0 0C-6-8 6-8 0 0C8-6 8 6 0 0C6 8-6 8 0 0C-8 6-8-6 0 0Z",
            "M0 4-6-1Q0-9 6-1Z",
        ]
    )
    for column, row in product(range(11), repeat=2):
        x, y = 10 * column, 10 * row
        if (column + row) % 2:
            yield circle(x, y, 1.1, colours.third)
        else:
            yield shape(ornament, colours.first, transform=f"translate({x} {y})scale(.8)")


def pebbles(colours: Palette, rng: Random) -> Art:
    yield circle(rng.uniform(25, 75), rng.uniform(32, 45), 17, colours.first)
    for x, colour in (rng.uniform(5, 25), colours.third), (rng.uniform(45, 60), colours.second):
        radius = rng.uniform(15, 22)
        yield shape(
            f"M{x:.1f} 101V{rng.uniform(55, 75):.1f}a1 1 0 0 1 {2 * radius:.1f} 0V101Z", colour
        )


def spiral(colours: Palette, rng: Random) -> Art:
    turns = "".join(f"a1 1 0 0 1 {(-1) ** at * (6 + 6 * at)} 0" for at in range(22))
    turned = f"rotate({rng.randrange(360)} 50 50)"
    yield line(f"M47 50{turns}", colours.first, rng.uniform(3, 6), transform=turned)
    yield circle(50, 50, 15, colours.ground)
    yield circle(50, 46, 5, colours.ink) + shape("M48 47h4l3 13H45Z", colours.ink)


def orbits(colours: Palette, rng: Random) -> Art:
    tilt, count = rng.uniform(0, 60), rng.randint(3, 5)
    for at in range(count):
        path = line("M16 50a34 12 0 1 0 68 0a34 12 0 1 0-68 0", colours.second, 0.8)
        turned = f"rotate({tilt + 180 / count * at:.0f} 50 50)"
        yield group(path, circle(rng.choice([16, 84]), 50, 2.8, colours.first), transform=turned)
    yield circle(50, 50, 7, colours.first)


def sprite(colours: Palette, rng: Random) -> Art:
    for column, row in product(range(5), range(7)):
        if rng.random() < 0.75 - 0.09 * column and (column, row) != (1, 2):
            colour = colours.first if row < 4 else colours.second
            yield "".join(
                rect(46.5 + 7 * x, 26 + 7 * row, 6.4, 6.4, colour) for x in {column, -column}
            )
    yield line("M0 12H100M0 88H100", colours.third, 3, stroke_dasharray="3 4")


def hexagons(colours: Palette, rng: Random) -> Art:
    for column, row in product(range(7), range(8)):
        corner = f"M{18 * column - 9 * (row % 2)} {15.6 * row - 14:.1f}"
        colour = rng.choice([*colours.accents, colours.third])
        yield shape(f"{corner}l8.2 4.7v9.5l-8.2 4.7-8.2-4.7v-9.5Z", colour)


def chequers(colours: Palette, rng: Random) -> Art:
    squares = product(range(-1, 7), repeat=2)
    board = [rect(17 * x, 17 * y, 17, 17, colours.third) for x, y in squares if (x + y) % 2]
    for x, y in rng.sample(list(product(range(1, 5), repeat=2)), 6):
        colour = rng.choice([colours.first, colours.second])
        board.append(circle(17 * x + 8.5, 17 * y + 8.5, 6.4, colour))
    yield group(*board, transform=f"rotate({rng.uniform(-25, 25):.0f} 50 50)")


def _towards(x: float, y: float, angle: float, distance: float) -> str:
    return f"{x + distance * cos(radians(angle)):.1f} {y + distance * sin(radians(angle)):.1f}"
