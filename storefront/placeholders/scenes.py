"""Little landscapes for covers, drawn like the patterns."""

from itertools import cycle
from random import Random

from storefront.placeholders.palettes import Palette
from storefront.placeholders.patterns import Art
from storefront.placeholders.svg import circle, group, line, rect, shape


def stars(colours: Palette, rng: Random) -> Art:
    for _ in range(30):
        yield circle(rng.uniform(0, 100), rng.uniform(0, 100), rng.uniform(0.2, 0.6), colours.ink)


def planet(colours: Palette, rng: Random) -> Art:
    yield from stars(colours, rng)
    yield group(
        line("M-42 0a42 9 0 0 1 84 0", colours.second, 2.4),
        circle(0, 0, 23, colours.first),
        shape("M0-23a23 23 0 0 1 0 46a30 30 0 0 0 0-46", colours.ground, opacity=0.3),
        line("M-42 0a42 9 0 0 0 84 0", colours.second, 2.4),
        transform=f"translate({rng.uniform(44, 56):.0f} 52)rotate({rng.uniform(-30, 30):.0f})",
    )
    yield circle(rng.choice([20, 80]), 26, 4.5, colours.third)


def eclipse(colours: Palette, rng: Random) -> Art:
    yield from stars(colours, rng)
    x = rng.uniform(38, 62)
    for radius, opacity in (40, 0.15), (31, 0.3), (23, 1):
        yield circle(x, 46, radius, colours.first, opacity=opacity)
    yield circle(x + rng.choice([-4, 4]), 43, 20, colours.ground)
    yield circle(50, 190, 118, colours.third)
    yield rect(100 - x, 62, 3.4, 12, colours.second)


def horizon(colours: Palette, rng: Random) -> Art:
    yield circle(rng.uniform(35, 65), 46, 25, colours.first)
    for at in range(4):
        yield rect(0, 40 + 5 * at, 100, 0.6 + 0.5 * at, colours.ground)
    yield rect(0, 60, 100, 40, colours.third)
    depth = "".join(f"M{50 + 8 * at} 60L{50 + 30 * at} 100" for at in range(-6, 7))
    yield line(f"{depth}M0 60H100M0 64H100M0 70H100M0 79H100M0 92H100", colours.second, 0.4)


def mountains(colours: Palette, rng: Random) -> Art:
    yield circle(rng.uniform(25, 75), 36, rng.uniform(11, 17), colours.second)
    for base, colour in (52, colours.first), (68, colours.third), (86, colours.ground):
        peaks = (
            f"{x + rng.uniform(-5, 5):.0f} {base + (-1) ** at * rng.uniform(3, 12):.0f}"
            for at, x in enumerate(range(-10, 125, 15))
        )
        yield shape(f"M-10 101L{' '.join(peaks)}V101Z", colour)


def castle(colours: Palette, rng: Random) -> Art:
    yield from stars(colours, rng)
    yield circle(50, 50, 31, colours.first)
    for x in range(32, 65, 8):
        top = 38 + abs(x - 48) + rng.uniform(-4, 6)
        yield shape(f"M{x - 1.5} 85V{top:.0f}h-1.5l5-12 5 12h-1.5V85Z", colours.ground)
        yield rect(x + 1.2, top + 3, 1.6, 3.5, colours.second)
    yield rect(31, 66, 38, 20, colours.ground) + circle(50, 170, 95, colours.third)


def hills(colours: Palette, rng: Random) -> Art:
    yield circle(rng.uniform(25, 75), 38, 13, colours.second)
    yield circle(rng.uniform(0, 30), 125, 70, colours.third)
    yield circle(rng.uniform(70, 100), 138, 75, colours.first)
    for x in rng.sample(range(14, 90, 12), 3):
        pine = "l5 9h-2.5l4.5 9h-6v4h-2v-4h-6l4.5-9h-2.5Z"
        yield shape(f"M{x} {rng.uniform(54, 64):.0f}{pine}", colours.ink)


def skyline(colours: Palette, rng: Random) -> Art:
    yield circle(rng.uniform(28, 72), 40, rng.uniform(17, 25), colours.first)
    for x in range(-2, 100, 13):
        top = rng.uniform(40, 70)
        yield rect(x, top, 13.2, 101 - top, colours.third)
        for column in 3, 8:
            lit = f"2 2.5 2 {rng.choice([2.5, 7, 11.5])}"
            yield line(
                f"M{x + column} {top + 4:.1f}V100", colours.second, 1.6, stroke_dasharray=lit
            )


def stranger(colours: Palette, rng: Random) -> Art:
    blinds = (rect(-20, 9 * at, 140, 6, colours.first) for at in range(-1, 13))
    yield group(*blinds, transform=f"rotate({rng.choice([-14, -8, 8, 14])} 50 50)")
    hat = "M-24 44q8-4 12-4l3-13q9 3 18 0l3 13q4 0 12 4q-6 3-14 3"
    coat = "q0 7-3 11l8-3 2 9 17 8 4 30H-38l4-30 17-8 2-9 8 3q-3-4-3-11q-8 0-14-3Z"
    figure = (
        shape(hat + coat, colours.ground),
        line("M-11 38H11M-5 63 0 76 5 63", colours.second, 1.6),
    )
    yield group(*figure, transform=f"translate({rng.uniform(38, 62):.0f})")


def balloons(colours: Palette, rng: Random) -> Art:
    knot = rng.uniform(40, 60)
    spots = [(x, rng.uniform(32, 56)) for x in rng.sample(range(20, 85, 15), 5)]
    for x, y in spots:
        yield line(f"M{x} {y + 12:.0f}Q{x} 80 {knot:.0f} 100", colours.ink, 0.5)
    for (x, y), colour in zip(spots, cycle(colours.accents)):
        yield shape(f"M{x} {y + 12:.0f}c-22-13-9-27 0-27s22 14 0 27l2 3h-4Z", colour)


def rainbow(colours: Palette, rng: Random) -> Art:
    x = rng.uniform(40, 60)
    for at, colour in enumerate(colours.accents):
        radius = 38 - 9 * at
        yield line(f"M{x - radius:.1f} 70a1 1 0 0 1 {2 * radius} 0", colour, 8)
    for left in x - 46, x + 12:
        yield shape(f"M{left:.1f} 77a6 6 0 0 1 2-12a10 10 0 0 1 19-3a7.5 7.5 0 1 1 7 15Z", "#fff")


def stage(colours: Palette, rng: Random) -> Art:
    x = rng.uniform(42, 58)
    for lamp in 10, 90:
        yield shape(f"M{lamp} 0L{x - 24:.0f} 80h48Z", colours.second, opacity=0.35)
    star = "m0-17 5 11 12 1-9 8 3 12-11-6-11 6 3-12-9-8 12-1Z"
    yield rect(0, 80, 100, 20, colours.third) + shape(f"M{x:.0f} 56{star}", colours.second)
    yield shape("M0 0H36Q32 45 9 62L14 100H0ZM100 0H64Q68 45 91 62L86 100H100Z", colours.first)
    folds = "M12 0Q12 40 4 60M24 0Q22 42 6 61M88 0Q88 40 96 60M76 0Q78 42 94 61"
    yield line(folds, colours.ground, 0.7, opacity=0.5)


def road(colours: Palette, rng: Random) -> Art:
    x = rng.uniform(35, 65)
    yield circle(x, 48, 22, colours.first) + rect(0, 52, 100, 48, colours.third)
    yield shape(f"M{x - 2:.0f} 52h4L105 101H-5Z", colours.ground)
    yield line(f"M{x:.0f} 53L50 100", colours.second, 1.6, stroke_dasharray="2 3 4 4 7 5 12 6")


def rocket(colours: Palette, rng: Random) -> Art:
    yield from stars(colours, rng)
    yield circle(rng.uniform(35, 65), 52, 27, colours.third)
    yield group(
        shape("M-4 16Q0 52 4 16Z", colours.second),
        shape("M0-4 13 12V21L0 12-13 21V12Z", colours.first),
        shape("M0-26Q12-10 5 15H-5Q-12-10 0-26Z", colours.ink),
        circle(0, -7, 3, colours.ground),
        transform=f"translate(50 50)rotate({rng.uniform(-50, 50):.0f})",
    )


def sword(colours: Palette, rng: Random) -> Art:
    yield circle(50, 50, 29, colours.third)
    dashes = rng.choice(["1 3", "6 2", ".5 1.5"])
    yield circle(50, 50, 34, "none", stroke=colours.first, stroke_width=4, stroke_dasharray=dashes)
    yield group(
        shape("M46.5 34h7V78L50 86 46.5 78Z", colours.ink),
        line("M50 36V74", colours.ground, 0.7),
        line("M39 31q11 5 22 0M50 32V21", colours.first, 3, stroke_linecap="round"),
        circle(50, 18, 3, colours.first),
        transform=f"rotate({rng.choice([-35, 0, 0, 35])} 50 50)",
    )
