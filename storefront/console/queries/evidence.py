"""The evidence beside an answer, with names in place of the engines' numbers."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from recommender.engines.horting.evidence import HortingPaths, Path, Step
from recommender.engines.peers.evidence import BranchEvidence, ClusterEvidence
from storefront.customers.models import Customer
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
    arc: Step | None = None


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
        return f"The closest peers are in a cluster of {cluster.size:,}, defined by", names
    if isinstance(evidence, BranchEvidence):
        nodes = evidence.branch[1:] or evidence.branch
        words = list(dict.fromkeys(word for node in nodes for word in node.words[:2]))
        return (
            f"The closest peers are in a leaf of {nodes[-1].size:,}, on a branch marked by",
            words,
        )
    return None
