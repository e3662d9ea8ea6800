"""What came back."""

from typing import Annotated

from ninja import Router
from pydantic import BaseModel, Field

from storefront.api.access import Call
from storefront.api.errors import not_found
from storefront.api.fields import LARGEST_INTEGER, MAX_RECORDS, Id, ProductId, Sent, example
from storefront.api.records import stored_ids
from storefront.catalogue.models import Store
from storefront.importing.writers import Writer, refund_lines, refund_order
from storefront.importing.writers.finding import Finder, only

router = Router(tags=["Activity"])


class RefundedLine(Sent):
    product_id: ProductId = Field(description="A product's id, or a variant's SKU.")
    quantity: Annotated[int, Field(ge=1, le=LARGEST_INTEGER)] | None = Field(
        None, description="Left out, all of it."
    )


class NewRefund(Sent):
    model_config = example(
        order_id="example-order",
        refund_id="example-refund",
        lines=[{"product_id": "example-mug", "quantity": 1}],
    )

    order_id: Id
    lines: list[RefundedLine] = Field(
        default_factory=list,
        min_length=1,
        max_length=MAX_RECORDS,
        description="Left out, the whole order.",
    )
    refund_id: Id = Field("", description="Your own id for it, so a retry takes nothing more.")


class Refunded(BaseModel):
    refunded: int = Field(description="How many units this call took off the order.")


@router.post("/refunds", response=Refunded)
def refund(request: Call, refund: NewRefund) -> Refunded:
    """Refunds an order, or some of its lines. No later call or import undoes it."""
    writer = Writer(request.auth.store)
    if refund.lines:
        quantities = _quantities(writer.store, refund.lines)
        units = refund_lines(writer, refund.order_id, quantities, refund.refund_id)
    else:
        units = refund_order(writer, refund.order_id)
    if units is None:
        raise not_found("order_id", "order", refund.order_id)
    return Refunded(refunded=units)


def _quantities(store: Store, lines: list[RefundedLine]) -> dict[int, int | None]:
    ids = stored_ids(store, [line.product_id for line in lines])
    finder, quantities = Finder(store, ids), dict[int, int | None]()
    for id_, line in zip(ids, lines, strict=True):
        if not (product := only(finder.by_code(id_))):
            raise not_found("product_id", "product", id_)
        so_far = quantities.get(product.pk, 0)
        everything = so_far is None or line.quantity is None
        quantities[product.pk] = None if everything else (so_far or 0) + (line.quantity or 0)
    return quantities
