from collections.abc import Iterable
from dataclasses import dataclass

from storefront.customers.models import Customer
from storefront.serving.runtime.catalogue import CatalogueIndex
from storefront.serving.runtime.engines import LoadedSnapshot


@dataclass(frozen=True)
class Names:
    """Words for the numbers in an engine's evidence."""

    catalogue: CatalogueIndex
    snapshot: LoadedSnapshot
    shopper: str
    suggested: int  # the product being explained
    working: str = ""  # the counts or the arithmetic behind its figure

    @property
    def suggestion(self) -> str:
        return self.product(self.suggested)

    def product(self, number: int) -> str:
        return self.catalogue.names[number]

    def customers(self, numbers: Iterable[int]) -> dict[int, str]:
        """Read afresh, so that one who was erased or opted out since the snapshot is missing."""
        pks = {int(self.snapshot.keys.customer_pks[at]): at for at in numbers if at >= 0}
        found = Customer.objects.filter(personalised=True, pk__in=pks)
        return {-1: "A guest"} | {pks[customer.pk]: str(customer) for customer in found}
