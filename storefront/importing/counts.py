from collections import Counter, defaultdict
from dataclasses import dataclass, field


@dataclass(kw_only=True)
class Counts:
    """How many of each thing were created, updated, left unchanged or removed."""

    counts: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    notes: list[str] = field(default_factory=list)

    def count(self, thing: str, **outcomes: int) -> None:
        self.counts[thing].update(outcomes)

    @property
    def changed(self) -> bool:
        return any(tally.total() > tally["unchanged"] for tally in self.counts.values())
