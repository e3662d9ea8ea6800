"""Projected clusters, the closest past orders, and the customer taxonomy (report §2 and §5)."""

from recommender.engines.peers.evidence import BranchEvidence, ClusterEvidence
from storefront.console.lab.pictures.drawing import ROW, Drawing, counted, percent
from storefront.console.lab.pictures.names import Names

MAX_CLUSTERS, MAX_DIMENSIONS = 3, 5
MAX_ORDERS, MAX_PRODUCTS = 6, 10


def clusters(evidence: ClusterEvidence, names: Names) -> Drawing | None:
    if not (shown := evidence.clusters[:MAX_CLUSTERS]):
        return None
    height = ROW * (MAX_DIMENSIONS + 1)
    drawing = Drawing(
        "The closest clusters, and the products that define them",
        f"{names.working} A bar is the share of the cluster who bought, liked or viewed a product, "
        "and × says how many times the whole store's share that is.",
        540,
        height * len(shown),
    )
    largest = max(cluster.size for cluster in shown)
    for at, cluster in enumerate(shown):
        y = height * at
        radius = 16 + 24 * (cluster.size / largest) ** 0.5
        drawing.dot(62, y + 44, radius, "node" if at else "node taken")
        drawing.text(62, y + 44, f"{cluster.size:,}", "middle strong")
        drawing.text(62, y + 98, f"Cluster {cluster.number + 1}", "middle strong")
        drawing.text(62, y + 115, f"closeness {cluster.closeness:.2f}", "middle faint")
        for row, dimension in enumerate(cluster.dimensions[:MAX_DIMENSIONS]):
            line = y + 12 + ROW * row
            drawing.curve(62 + radius, y + 44, 146, line)
            drawing.text(152, line, names.product(dimension.product), room=205)
            drawing.bar(362, line, 90, dimension.share)
            drawing.text(460, line, f"{percent(dimension.share)} ×{dimension.lift:.1f}", "faint")
    return drawing


def closest_orders(evidence: ClusterEvidence, names: Names) -> Drawing | None:
    if not (orders := evidence.orders[:MAX_ORDERS]):
        return None
    matches = {product: sum(product in o.shared for o in orders) for product in evidence.basket}
    basket = sorted(matches, key=lambda product: -matches[product])[:MAX_PRODUCTS]
    rows = [*(product for product in basket if product != names.suggested), names.suggested]
    drawing = Drawing(
        "The closest past orders",
        f"Each column is an order that the signature table found, by {evidence.measure} "
        "similarity to the basket or, without one, to the latest purchases.",
        210 + 40 * len(orders),
        ROW * (len(rows) + 2) + 8,
    )
    foot = ROW * (len(rows) + 1.5)
    drawing.text(200, ROW / 2, "similarity", "end faint")
    drawing.text(200, foot, "its other products", "end faint")
    for row, product in enumerate(rows, start=1):
        look = "end strong" if product == names.suggested else "end"
        drawing.text(200, ROW * (row + 0.5), names.product(product), look, 198)
    for column, order in enumerate(orders):
        x, held = 230 + 40 * column, {*order.shared, *order.others}
        drawing.text(x, ROW / 2, f"{order.similarity:.2f}", "middle strong")
        drawing.text(x, foot, f"+{len(held - set(rows))}", "middle faint")
        for row, product in enumerate(rows, start=1):
            look = "fill goal" if product == names.suggested else "fill"
            drawing.box(x - 17, ROW * row + 2, 34, ROW - 4, look if product in held else "track")
    return drawing


def branch(evidence: BranchEvidence, names: Names) -> Drawing:
    step, width, spine, aside = 72, 330, 166, 520
    drawing = Drawing(
        "The shopper's branch of the customer taxonomy",
        f"Each split shows the words that set its two sides apart. {names.working}",
        aside + 141,
        step * len(evidence.branch) - 18,
        [
            f"The shopper's words: {', '.join(evidence.customer_words) or 'none'}",
            f"The product's words: {', '.join(evidence.product_words) or 'none'}",
        ],
    )
    for depth, node in enumerate(evidence.branch):
        y, size = 26 + step * depth, counted(node.size, "customer")
        if not depth:
            drawing.card(spine, y, width, ["Everyone", size], "node taken")
            continue
        drawing.curve(spine + width / 2, y - step, aside - 140, y)
        other = [", ".join(node.other_words) or "The rest", counted(node.other_size, "customer")]
        drawing.card(aside, y, 280, other, "node aside")
        drawing.line(spine, y - step + 24, spine, y - 24, "link taken")
        lines = [", ".join(node.words) or "The rest", f"{size}, closeness {node.closeness:.2f}"]
        leaf = depth == len(evidence.branch) - 1
        drawing.card(spine, y, width, lines, "node goal" if leaf else "node taken")
    return drawing
