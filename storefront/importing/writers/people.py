"""Stores customers, without ever undoing an erasure, an unsubscribe or an opt-out."""

from collections.abc import Iterable, Mapping

from django.db import transaction
from django.db.models import Q

from storefront.catalogue.models import Store, new_revision
from storefront.customers.models import Customer
from storefront.importing.counts import Counts
from storefront.importing.writers.records import Record, in_chunks, keys_by_id, upsert

BLANK: Record = {"name": "", "email": "", "mail_consent": False, "personalised": True}
BLANK |= {"demographics": {}}


def write_customers(store: Store, customers: Mapping[str, Record], tally: Counts) -> None:
    everyone = Customer.objects.filter(store=store)
    unsubscribed = everyone.filter(unsubscribed_at__isnull=False).exclude(email="")
    silenced = {email.casefold() for email in unsubscribed.values_list("email", flat=True)}
    objecting = everyone.filter(Q(unsubscribed_at__isnull=False) | Q(personalised=False))
    for ids in in_chunks(list(customers)):
        chunk = {id_: dict(customers[id_]) for id_ in ids}
        for record in chunk.values():
            if record.get("email", "").casefold() in silenced:
                record["mail_consent"] = False
        with transaction.atomic():
            for objector in objecting.filter(external_id__in=ids):
                record = chunk[objector.external_id]
                record |= {"mail_consent": False} if objector.unsubscribed_at else {}
                record |= {} if objector.personalised else {"personalised": False}
            created, changed = upsert(Customer, store, chunk, BLANK)
            outdate(keys_by_id(Customer, store, external_id__in=changed).values())
        unchanged = len(ids) - len(created) - len(changed)
        tally.count("customers", created=len(created), updated=len(changed), unchanged=unchanged)


def outdate(customer_pks: Iterable[int]) -> None:
    """Like `mark_changed`, but it queues no refresh: a rebuild follows an import."""
    for pks in in_chunks(sorted(customer_pks)):
        Customer.objects.filter(pk__in=pks).update(revision=new_revision())
