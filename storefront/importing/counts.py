from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import islice

MAX_EXAMPLES = 5


@dataclass(kw_only=True)
class Counts:
    """How many of each thing were created, updated, left unchanged, archived or removed."""

    counts: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    named: dict[tuple[str, str], list[str]] = field(default_factory=lambda: defaultdict(list))
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def count(self, thing: str, **outcomes: int) -> None:
        self.counts[thing].update(outcomes)

    def count_named(self, thing: str, **outcomes: Collection[str]) -> None:
        """Counts these, and keeps the first few as examples."""
        for outcome, names in outcomes.items():
            self.count(thing, **{outcome: len(names)})
            self.give_examples(thing, outcome, names)

    def give_examples(self, thing: str, outcome: str, names: Iterable[str]) -> None:
        kept = self.named[thing, outcome]
        kept += islice(names, MAX_EXAMPLES - len(kept))

    @property
    def changed(self) -> bool:
        return any(each.total() > each["unchanged"] for each in self.counts.values())
