"""The report's update API for customers, with their export and erasure."""

from typing import Annotated, Any

from django.core.exceptions import ValidationError
from django.db import transaction
from ninja import Body, Path, Router, Status
from pydantic import BaseModel

from storefront.api.access import Call
from storefront.api.errors import not_found
from storefront.api.fields import MAX_RECORDS, Id
from storefront.api.records import (
    CustomerChanges,
    Deleted,
    NativeCustomer,
    Written,
    as_record,
    as_records,
)
from storefront.catalogue.models import Store
from storefront.customers import privacy
from storefront.customers.models import Customer
from storefront.importing.records import CustomerRecord
from storefront.importing.writers import Writer, write_customers
from storefront.importing.writers.people import find_customers

router = Router(tags=["Customers"])


class StoredCustomer(BaseModel):
    customer_id: str
    name: str
    email: str
    mail_consent: bool
    personalised: bool
    demographics: dict[str, Any]


class WrittenCustomers(Written):
    erased: list[str]


@router.get("/customers/{path:customer_id}", response=dict[str, Any])
def export_customer(request: Call, customer_id: Path[Id]) -> dict[str, Any]:
    """Everything that is kept about the customer."""
    return privacy.export_customer(_customer(request.auth.store, customer_id))


@router.put("/customers/{path:customer_id}", response=StoredCustomer)
def upsert_customer(
    request: Call, customer_id: Path[Id], changes: CustomerChanges
) -> StoredCustomer:
    """Creates the customer or changes the fields that are sent."""
    store = request.auth.store
    if _write(store, [as_record(changes, customer_id=customer_id)]).erased:
        raise ValidationError({"customer_id": "A customer with this id or address was erased."})
    customer = _customer(store, customer_id)
    if "personalised" in changes.model_fields_set and changes.personalised:
        customer.personalised = True  # their own word, which no import or batch can give
        customer.save(update_fields=["personalised"])
    return StoredCustomer(customer_id=customer.external_id, **vars(customer))


@router.delete("/customers/{path:customer_id}", response={204: None})
def erase_customer(request: Call, customer_id: Path[Id]) -> Status[None]:
    """Erases the customer. No later call or import brings them back."""
    privacy.erase(_customer(request.auth.store, customer_id))
    return Status(204, None)


@router.post("/customers", response=WrittenCustomers)
def upsert_customers(
    request: Call, customers: Annotated[list[NativeCustomer], Body(..., max_length=MAX_RECORDS)]
) -> WrittenCustomers:
    """Stores all of them or none, except that it passes over those it lists as `erased`."""
    ids = [customer.customer_id for customer in customers]
    return _write(request.auth.store, as_records(customers, "customer_id", ids))


@router.post("/customer-erasures", response=Deleted)
def erase_customers(
    request: Call,
    ids: Annotated[list[Id], Body(..., max_length=MAX_RECORDS, examples=[["example-shopper"]])],
) -> Deleted:
    """Erases the customers with these ids. Unknown ids are passed over."""
    customers = Customer.objects.filter(pk__in=find_customers(request.auth.store, ids).values())
    privacy.erase(*customers)
    return Deleted(deleted=len(customers))


def _customer(store: Store, customer_id: str) -> Customer:
    if customer := Customer.objects.filter(
        pk__in=find_customers(store, [customer_id]).values()
    ).first():
        return customer
    raise not_found("customer_id", "customer", customer_id)


@transaction.atomic
def _write(store: Store, records: list[CustomerRecord]) -> WrittenCustomers:
    pks = write_customers(writer := Writer(store), records)
    erased = [record["customer_id"] for record, pk in zip(records, pks, strict=True) if not pk]
    return WrittenCustomers(erased=erased, **writer.counts.counts["customers"])
