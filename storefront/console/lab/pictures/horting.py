"""Paths through the horting graph, each arc with its map (report §4)."""

from collections import Counter

from recommender.data.events import Scale
from recommender.engines.horting.evidence import HortingPaths, Step
from storefront.console.lab.pictures.drawing import Drawing
from storefront.console.lab.pictures.names import Names

MAX_PATHS = 3
NODE, ARC, PLOT, HEIGHT = 140, 160, 84, 156


def paths(evidence: HortingPaths, names: Names) -> Drawing | None:
    people = names.customers(step.customer for path in evidence.paths for step in path.steps)
    shown = [path for path in evidence.paths if all(s.customer in people for s in path.steps)]
    if not (shown := shown[:MAX_PATHS]):
        return None
    drawing = Drawing(
        "Shortest paths to a rater",
        "An arrow leads to a customer who predicts the one before. Its plot shows their common "
        "ratings and the map that fits them; the rating travels back through each map. "
        f"{names.working}",
        NODE + 2 + (NODE + ARC) * max(len(path.steps) for path in shown),
        HEIGHT * len(shown),
    )
    for row, path in enumerate(shown):
        y, rating = HEIGHT * row + PLOT + 16, path.rating
        for at, step in reversed(list(enumerate(path.steps, start=1))):
            x, rater = NODE / 2 + 1 + (NODE + ARC) * at, at == len(path.steps)
            said = f"rated it {rating:g}" if rater else f"would say {rating:.2f}"
            drawing.card(
                x, y, NODE, [people[step.customer], said], "node goal" if rater else "node"
            )
            _arc(drawing, step, x - (NODE + ARC) / 2, y, names.snapshot.data.scale)
            rating = step.sign * rating + step.offset
        own = [names.shopper, f"would say {path.mapped:.2f}"]
        drawing.card(NODE / 2 + 1, y, NODE, own, "node taken")
    return drawing


def _arc(drawing: Drawing, step: Step, x: float, y: float, scale: Scale) -> None:
    low, high = scale
    left, bottom = x - PLOT / 2, y - 12

    def place(theirs: float, ours: float) -> tuple[float, float]:
        across, up = (8 + (PLOT - 16) * (value - low) / (high - low) for value in (theirs, ours))
        return left + across, bottom - up

    drawing.arrow(x - ARC / 2 + 4, x + ARC / 2 - 4, y)
    drawing.text(x, y + 16, f"r ↦ {step.formula}", "middle strong")
    drawing.text(
        x, y + 33, f"{len(step.shared)} common, off by {step.distance:.2f}", "middle faint"
    )
    drawing.box(left, bottom - PLOT, PLOT, PLOT, "track")
    inside = sorted(step.sign * (edge - step.offset) for edge in scale)
    start, end = max(low, inside[0]), min(high, inside[1])
    if start < end:
        ends = [place(rating, step.sign * rating + step.offset) for rating in (start, end)]
        drawing.line(*ends[0], *ends[1], "link taken")
    for pair, count in Counter(step.shared).items():
        drawing.dot(*place(*pair), min(7, 2.2 * count**0.5), "fill soft")
