"""The report's update API for products."""

from typing import Annotated, Any

from django.db import transaction
from ninja import Body, Path, Router, Status
from pydantic import BaseModel

from storefront.api.access import Call
from storefront.api.errors import not_found
from storefront.api.fields import MAX_RECORDS, ProductId
from storefront.api.records import (
    Deleted,
    NativeProduct,
    ProductChanges,
    Written,
    as_record,
    as_records,
    stored_ids,
)
from storefront.catalogue.models import Alias, Product, Store
from storefront.importing.extras import VariantFields
from storefront.importing.records import ProductRecord
from storefront.importing.writers import Writer, write_products

router = Router(tags=["Products"])


class StoredProduct(BaseModel):
    product_id: str
    name: str
    description: str
    categories: list[str]
    price: float | None
    cost: float | None
    stock: int | None
    active: bool
    image_url: str
    url: str
    brand: str
    variants: list[VariantFields]
    aliases: list[str]
    attributes: dict[str, Any]


@router.get("/products/{path:product_id}", response=StoredProduct)
def read_product(request: Call, product_id: Path[ProductId]) -> StoredProduct:
    (product_id,) = stored_ids(request.auth.store, [product_id])
    present = Product.objects.filter(store=request.auth.store, archived=False)
    if (product := present.filter(external_id=product_id).first()) is None:
        raise not_found("product_id", "product", product_id)
    return StoredProduct(
        product_id=product_id,
        categories=[category.path for category in product.categories.all()],
        variants=[VariantFields.of(variant) for variant in product.variants.all()],
        aliases=sorted(alias.code for alias in product.aliases.filter(kind=Alias.Kind.SKU)),
        **vars(product),
    )


@router.put("/products/{path:product_id}", response=StoredProduct)
def upsert_product(
    request: Call, product_id: Path[ProductId], changes: ProductChanges
) -> StoredProduct:
    """Creates the product or changes the fields that are sent. Categories are made as needed."""
    (product_id,) = stored_ids(request.auth.store, [product_id])
    _write(request.auth.store, [as_record(changes, product_id=product_id)])
    return read_product(request, product_id)


@router.delete("/products/{path:product_id}", response={204: None})
def delete_product(request: Call, product_id: Path[ProductId]) -> Status[None]:
    """Archives the product. Its sales stay, and sending it again restores it."""
    if not delete_products(request, [product_id]).deleted:
        raise not_found("product_id", "product", product_id)
    return Status(204, None)


@router.post("/products", response=Written)
def upsert_products(
    request: Call, products: Annotated[list[NativeProduct], Body(..., max_length=MAX_RECORDS)]
) -> Written:
    """Stores all of them or none."""
    ids = stored_ids(request.auth.store, [product.product_id for product in products])
    return _write(request.auth.store, as_records(products, "product_id", ids))


@router.post("/product-deletions", response=Deleted)
def delete_products(
    request: Call,
    ids: Annotated[list[ProductId], Body(..., max_length=MAX_RECORDS, examples=[["example-mug"]])],
) -> Deleted:
    """Archives the products with these ids. Unknown ids are passed over."""
    ids = stored_ids(request.auth.store, ids)
    count, _ = Product.objects.filter(store=request.auth.store, external_id__in=ids).delete()
    return Deleted(deleted=count)


@transaction.atomic
def _write(store: Store, records: list[ProductRecord]) -> Written:
    write_products(writer := Writer(store), records)
    return Written(**writer.counts.counts["products"])
