"""Neighbours, rules and trees (chapter §3 to §6), and bars for any sum of parts."""

from collections.abc import Iterator
from itertools import count

from recommender.engines.evidence import Contributions
from recommender.engines.learners import Node, TreeEvidence
from recommender.engines.rules.engine import FiredRules
from recommender.engines.similarity import Neighbourhood
from storefront.console.lab.pictures.drawing import LETTER, ROW, Drawing, counted, percent
from storefront.console.lab.pictures.names import Names

MAX_BARS, MAX_NEIGHBOURS, MAX_RULES = 12, 8, 3
NODE, LEVEL, LEAF = 190, 240, 58


def bars(evidence: Contributions, names: Names) -> Drawing | None:
    strongest = sorted(evidence.parts, key=lambda part: -abs(part.weight))[:MAX_BARS]
    strongest = [part for part in strongest if abs(part.weight) >= abs(strongest[0].weight) / 100]
    if not (parts := sorted(strongest, key=lambda part: -part.weight)):
        return None
    labels = [
        f"{part.label} {names.product(part.product)}" if part.product >= 0 else part.label
        for part in parts
    ]
    room = min(340, LETTER * (max(map(len, labels)) + 1))
    drawing = Drawing(evidence.title, "", room + 300, ROW * len(parts))
    low, high = min(0, parts[-1].weight), max(0, parts[0].weight)
    unit = 220 / (high - low or 1)
    zero = room + 10 - low * unit
    drawing.line(zero, 0, zero, drawing.height)
    for row, (label, part) in enumerate(zip(labels, parts, strict=True)):
        y, length = ROW * (row + 0.5), part.weight * unit
        drawing.text(room, y, label, "end", room)
        look = "fill against" if length < 0 else "fill"
        drawing.box(zero + min(0, length), y - 7, abs(length), 14, look)
        drawing.text(zero + max(0, length) + 6, y, f"{part.weight:+.3f}".replace("-", "−"), "faint")
    return drawing


def neighbours(evidence: Neighbourhood, names: Names) -> Drawing | None:
    numbers = [neighbour.number for neighbour in evidence.neighbours]
    if evidence.of_customers:
        named, centre = names.customers(numbers), names.shopper
        title, which = "The shopper's nearest neighbours", "neighbours rated or chose it"
    else:
        named, centre = {number: names.product(number) for number in numbers}, names.suggestion
        title, which = "Its neighbours among the shopper's products", "products are linked to it"
    if not (shown := [one for one in evidence.neighbours if one.number in named][:MAX_NEIGHBOURS]):
        return None
    rated = evidence.rating is not None
    caption = (
        f"{len(numbers):,} of their {evidence.size:,} {which}. A line's weight is the "
        f"{evidence.measure} similarity{', shrunk where it rests on few ratings' * rated}."
    )
    drawing = Drawing(title, caption, 700, max(52, 34 * len(shown)) + ROW)
    middle, closest = (drawing.height + ROW) / 2, max(abs(one.similarity) for one in shown)
    drawing.text(350, 8, "similarity", "faint")
    drawing.text(698, 8, "rating" if rated else "interest, faded by age", "end faint")
    for row, one in enumerate(shown):
        y = middle + 34 * (row - (len(shown) - 1) / 2)
        look = "link against" if one.similarity < 0 else "link near"
        drawing.curve(211, middle, 350, y, look, 1 + 6 * abs(one.similarity) / closest)
        drawing.box(350, y - 14, 349, 28)
        drawing.text(360, y, f"{one.similarity:.2f}", "strong")
        drawing.text(402, y, named[one.number], room=240)
        said = f"★ {one.preference:g}" if rated else f"{one.preference:.2f}"
        drawing.text(690, y, said, "end strong")
    lines = [centre, f"projected {evidence.rating:.2f}"] if rated else [centre]
    drawing.card(106, middle, 210, lines, "node taken" if evidence.of_customers else "node goal")
    return drawing


def rules(evidence: FiredRules, names: Names) -> Drawing:
    shown, unit = evidence.rules[:MAX_RULES], evidence.unit
    heights = [37 * len(rule.conditions) + 3 * ROW + 28 for rule in shown]
    drawing = Drawing(
        "The rules that lead to it",
        f"{counted(len(evidence.rules), 'rule')} from {counted(evidence.transactions, unit)}. "
        "The highest confidence is the score.",
        640,
        sum(heights) - 16,
    )
    for at, rule in enumerate(shown):
        y, block = sum(heights[:at]) + 1, 37 * len(rule.conditions)
        for row, product in enumerate(rule.conditions):
            drawing.card(141, y + 37 * row + 16, 280, [names.product(product)], "node taken")
        drawing.arrow(292, 348, y + block / 2 - 2)
        drawing.card(499, y + block / 2 - 2, 280, [names.suggestion], "node goal")
        usual = rule.confidence / rule.lift
        measures = [
            (
                f"support {percent(rule.support)}",
                rule.support,
                f"{counted(rule.count, unit)} hold all",
            ),
            (
                f"confidence {percent(rule.confidence)}",
                rule.confidence,
                "of those with the left side",
            ),
            (f"lift ×{rule.lift:.1f}", usual, f"against {percent(usual)} of all {unit}s"),
        ]
        for row, (measure, share, meaning) in enumerate(measures):
            line = y + block + ROW * (row + 0.5)
            drawing.text(2, line, measure, "strong")
            drawing.bar(130, line, 220, share, "fill" if row == 1 else "fill soft")
            drawing.text(362, line, meaning, "faint")
    return drawing


def tree(evidence: TreeEvidence, names: Names) -> Drawing:
    leaves = list(_leaves(evidence.root, []))
    drawing = Drawing(
        evidence.title,
        f"Each node gives the {evidence.measure}. The marked path applies here. The tree as rules:",
        LEVEL * max(len(tests) for tests, _ in leaves) + NODE + 2,
        LEAF * len(leaves),
        [
            f"{'If ' + ' and '.join(tests) if tests else 'Always'}: {percent(leaf.value)}"
            for tests, leaf in sorted(leaves, key=lambda pair: -pair[1].value)
        ],
    )
    rows = count()

    def place(node: Node, x: float) -> float:
        below = [place(branch, x + LEVEL) for branch in reversed(node.branches)]
        y = sum(below) / 2 if below else LEAF * (next(rows) + 0.5)
        for answer, branch, to in zip(("yes", "no"), node.branches[::-1], below, strict=False):
            edge = x + LEVEL - NODE / 2
            drawing.curve(x + NODE / 2, y, edge, to, "link taken" if branch.taken else "link")
            drawing.text(edge - 4, to + (-11 if to < y else 11), answer, "end faint")
        share, size = percent(node.value), f"{node.examples:,} {evidence.unit}"
        lines = [f"{node.test}?", f"{share} · {size}"] if below else [share, size]
        look = ("node taken" if below else "node goal") if node.taken else "node"
        drawing.card(x, y, NODE, lines, look)
        return y

    place(evidence.root, NODE / 2 + 1)
    return drawing


def _leaves(node: Node, tests: list[str]) -> Iterator[tuple[list[str], Node]]:
    if not node.branches:
        yield tests, node
    denial = node.test.replace(" = ", " ≠ ", 1) if " = " in node.test else f"not {node.test}"
    for branch, test in zip(node.branches, (denial, node.test), strict=False):
        yield from _leaves(branch, [*tests, test])
