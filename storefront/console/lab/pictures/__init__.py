"""A picture for each kind of evidence."""

from collections.abc import Callable
from typing import Any

from recommender.engines.evidence import Contributions
from recommender.engines.horting.evidence import HortingPaths
from recommender.engines.learners import TreeEvidence
from recommender.engines.peers.evidence import BranchEvidence, ClusterEvidence
from recommender.engines.rules.engine import FiredRules
from recommender.engines.similarity import Neighbourhood
from storefront.console.lab.pictures import chapter, horting, peers
from storefront.console.lab.pictures.drawing import Drawing
from storefront.console.lab.pictures.names import Names

PAINTERS: dict[type, list[Callable[[Any, Names], Drawing | None]]] = {
    HortingPaths: [horting.paths],
    ClusterEvidence: [peers.clusters, peers.closest_orders],
    BranchEvidence: [peers.branch],
    Neighbourhood: [chapter.neighbours],
    FiredRules: [chapter.rules],
    TreeEvidence: [chapter.tree],
    Contributions: [chapter.bars],
}


def draw(evidence: object, names: Names) -> list[Drawing]:
    drawings = (paint(evidence, names) for paint in PAINTERS.get(type(evidence), ()))
    return [drawing for drawing in drawings if drawing]
