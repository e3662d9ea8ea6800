from storefront.serving.models.builds import Build, EngineOptions, PrestoredList, Snapshot
from storefront.serving.models.evaluations import Evaluation
from storefront.serving.models.impressions import Click, Impression
from storefront.serving.models.placements import Placement
from storefront.serving.models.rules import Rule

__all__ = [
    "Build",
    "Click",
    "EngineOptions",
    "Evaluation",
    "Impression",
    "Placement",
    "PrestoredList",
    "Rule",
    "Snapshot",
]
