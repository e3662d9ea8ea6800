from storefront.catalogue.models.categories import (
    LONGEST_PATH,
    PATH_SEPARATOR,
    Category,
    parent_links,
)
from storefront.catalogue.models.products import OFFERED, VISIBLE, Alias, Product, money_field
from storefront.catalogue.models.stores import Store, new_revision
from storefront.catalogue.models.tracking import StorePart, Tracked
from storefront.catalogue.models.variants import BUYABLE, Variant, summary_of

__all__ = [
    "BUYABLE",
    "LONGEST_PATH",
    "OFFERED",
    "PATH_SEPARATOR",
    "VISIBLE",
    "Alias",
    "Category",
    "Product",
    "Store",
    "StorePart",
    "Tracked",
    "Variant",
    "money_field",
    "new_revision",
    "parent_links",
    "summary_of",
]
