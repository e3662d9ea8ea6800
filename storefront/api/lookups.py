"""From a caller's id to a product, or to a refusal that names the field."""

from storefront.api.errors import not_found
from storefront.serving.runtime.state import StoreState


def product_index(state: StoreState, product_id: str, field: str = "product_id") -> int:
    index = state.catalogue.by_id.get(product_id)
    if index is None or state.availability.archived[index]:
        raise not_found(field, "product", product_id)
    return index
