"""The report's update API for customers, with their export and erasure."""

from typing import Annotated, Any

from django.core.exceptions import ValidationError
from django.db import transaction
from ninja import Body, Path, Router, Status
from pydantic import BaseModel

from storefront.api.access import Call
from storefront.api.errors import not_found
from storefront.api.fields import MAX_RECORDS, Id
from storefront.api.records import CustomerChanges, Deleted, NativeCustomer, Written, by_id
from storefront.catalogue.models import Store
from storefront.customers import privacy
from storefront.customers.models import Customer
from storefront.importing.counts import Counts
from storefront.importing.writers.people import write_customers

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
    if _write(store, {customer_id: changes.model_dump(exclude_unset=True)}).erased:
        raise ValidationError({"customer_id": "A customer with this id or address was erased."})
    return StoredCustomer(customer_id=customer_id, **vars(_customer(store, customer_id)))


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
    return _write(request.auth.store, by_id(customers, "customer_id"))


@router.post("/customer-erasures", response=Deleted)
def erase_customers(
    request: Call, ids: Annotated[list[Id], Body(..., max_length=MAX_RECORDS)]
) -> Deleted:
    """Erases the customers with these ids. Unknown ids are passed over."""
    customers = Customer.objects.filter(store=request.auth.store, external_id__in=ids)
    privacy.erase(*customers)
    return Deleted(deleted=len(customers))


def _customer(store: Store, customer_id: str) -> Customer:
    if customer := Customer.objects.filter(store=store, external_id=customer_id).first():
        return customer
    raise not_found("customer_id", "customer", customer_id)


@transaction.atomic
def _write(store: Store, records: dict[str, dict[str, Any]]) -> WrittenCustomers:
    names = {id_: {id_, record.get("email", "")} for id_, record in records.items()}
    gone = privacy.erased_among(store, set().union(*names.values()))
    kept = {id_: record for id_, record in records.items() if gone.isdisjoint(names[id_])}
    write_customers(store, kept, tally := Counts())
    erased = [id_ for id_ in records if id_ not in kept]
    return WrittenCustomers(erased=erased, **tally.counts["customers"])
