"""An answer and the evidence beside it, with names in place of the engines' numbers."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from recommender.engines.horting.engine import Horting
from recommender.engines.horting.evidence import HortingPaths, Path, Step
from recommender.engines.peers.evidence import BranchEvidence, ClusterEvidence
from storefront.console.workings import horting_sum
from storefront.customers.models import Customer
from storefront.serving.pipeline.request import Item
from storefront.serving.pipeline.reverse import Match
from storefront.serving.runtime.engines import LoadedSnapshot


@dataclass(frozen=True)
class NamedPath:
    path: Path
    steps: list[tuple[Customer, Step]]


@dataclass
class Evidence:
    """What one row rests on."""

    text: str = ""
    paths: HortingPaths | None = None
    named: list[NamedPath] = field(default_factory=list)
    working: list[str] = field(default_factory=list)  # the arithmetic that gives the row's figure
    arc: Step | None = None
    owned: str = ""  # what a listed customer has of the products

    def add_paths(self, engine: Horting, paths: HortingPaths | None) -> None:
        if paths is None:
            return
        self.paths, self.working = paths, [horting_sum(engine, paths)]
        who = "1 customer" if paths.count == 1 else f"{paths.count:,} customers"
        self.text = (
            f"Rated by {who} whose ratings predict this one's"
            if len(paths.paths[0].steps) == 1
            else "Rated only by customers who predict this one through others"
        )


@dataclass
class Result:
    title: str
    products: list[tuple[Item, Evidence]] = field(default_factory=list)
    customers: list[tuple[Match, Evidence]] = field(default_factory=list)
    by_rating: bool = False  # the products' figure is a projected rating, and not a score
    notes: list[str] = field(default_factory=list)
    order: list[str] = field(default_factory=list)  # why rows are out of order, or left out
    why_empty: str = ""
    climb: list[list[str]] = field(default_factory=list)
    peer_group: tuple[str, list[str]] | None = None
    customer_id: str = ""  # whom the products are for
    persona: str = ""


def name_paths(snapshot: LoadedSnapshot, rows: Iterable[Evidence]) -> None:
    """Reads the customers afresh. A path through one who was erased or opted out is not shown."""
    found = [(row, path) for row in rows if row.paths for path in row.paths.paths]
    pks = snapshot.keys.customer_pks
    wanted = {int(pks[step.customer]) for _, path in found for step in path.steps}
    people = Customer.objects.filter(personalised=True).in_bulk(wanted)
    for row, path in found:
        keys = [int(pks[step.customer]) for step in path.steps]
        if people.keys() >= set(keys):
            steps = zip((people[key] for key in keys), path.steps, strict=True)
            row.named.append(NamedPath(path, list(steps)))


def peer_group(product_names: list[str], evidence: object) -> tuple[str, list[str]] | None:
    """A sentence on where the peers come from, and the products or words that it leads up to."""
    if isinstance(evidence, ClusterEvidence) and evidence.clusters:
        cluster = evidence.clusters[0]
        names = [product_names[dimension.product] for dimension in cluster.dimensions[:4]]
        return "The most similar customers are known for", names
    if isinstance(evidence, BranchEvidence):
        nodes = evidence.branch[1:] or evidence.branch
        words = list(dict.fromkeys(word for node in nodes for word in node.words[:2]))
        return "The most similar customers are known for the words", words
    return None
