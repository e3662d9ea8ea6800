"""Stores customers, without ever undoing an erasure, an unsubscribe or an opt-out."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from django.db import transaction
from django.db.models.functions import Lower
from django.utils import timezone

from storefront.catalogue.ids import customer_key
from storefront.catalogue.models import Store, new_revision
from storefront.customers.bulk import look_up
from storefront.customers.models import Customer
from storefront.customers.privacy import erased_among
from storefront.importing.formats.generic import CUSTOMERS
from storefront.importing.models import PlatformAccount
from storefront.importing.records import CustomerRecord
from storefront.importing.writers.base import (
    RECORDS_AT_ONCE,
    Row,
    Writer,
    in_chunks,
    is_outdated,
    merged_traits,
    rows_of,
)

BLANK: Row = {"name": "", "email": "", "mail_consent": False, "personalised": True}
BLANK |= {"demographics": {}}


def write_customers(writer: Writer, records: Sequence[CustomerRecord]) -> list[int | None]:
    """Returns each one's primary key: None for a customer who was erased."""
    pks, gone = list[int | None](), erased_ids(writer.store, records)
    while len(pks) < len(records):
        with transaction.atomic():
            writer.store.lock()
            pks += _write(writer, records[len(pks) : len(pks) + RECORDS_AT_ONCE], gone)
    return pks


def write_buyers(writer: Writer, records: Sequence[CustomerRecord]) -> dict[str, int]:
    """The keys of the customers that events or orders name, by id. The unknown are created.

    Of a stored customer, an order can only withdraw consent: an old one must not give it back.
    """
    accounts = _accounts(writer.store, records)
    pks = find_customers(writer.store, [record["customer_id"] for record in records], by_email=True)
    new = [record for record in records if record["customer_id"] not in pks]
    created = write_customers(writer, [_newcomer(record) for record in new])
    _link(writer, [(record, pks.get(record["customer_id"])) for record in records], accounts)
    refusing = [pks.get(each["customer_id"]) for each in records if _refuses(each, accounts)]
    _note_refusals(writer, refusing)
    for chunk in in_chunks(refusing):
        agreed = Customer.objects.filter(pk__in=set(filter(None, chunk)), mail_consent=True)
        rows = rows_of(agreed, "id", "mail_consent")
        withdrawn = writer.update(Customer, ((row, {"mail_consent": False}) for row in rows))
        writer.counts.count("customers", updated=len(withdrawn))
    return pks | {each["customer_id"]: pk for each, pk in zip(new, created, strict=True) if pk}


def named_by_account(store: Store, records: Sequence[CustomerRecord]) -> list[CustomerRecord]:
    """Gives those with a known account their stored id, since an order may bear any address."""
    ids = [record.get("platform_id", "") for record in records]
    accounts = PlatformAccount.objects.filter(store=store, platform_id__in=ids)
    stored = dict(accounts.values_list("platform_id", "customer__external_id"))
    return [
        {**record, "customer_id": stored.get(id_, record["customer_id"])}
        for record, id_ in zip(records, ids, strict=True)
    ]


def find_customers(store: Store, ids: Collection[str], by_email: bool = False) -> dict[str, int]:
    """Primary keys by id. An id that is an address is found in any letter case.

    `by_email` also tries the addresses of customers with other ids. Not those with a login, since
    anyone may sign up under a stranger's address.
    """
    found = dict[str, int]()
    for chunk in in_chunks(list(ids), 10_000):
        spellings = {*chunk, *map(customer_key, chunk)}
        pks = dict(look_up(Customer, store.pk, ["external_id", "id"], spellings))
        found |= {id_: pk for id_ in chunk if (pk := pks.get(id_) or pks.get(customer_key(id_)))}
    everyone = Customer.objects.filter(store=store)
    places = {"external_id": everyone} | ({"email": everyone.filter(user=None)} if by_email else {})
    for column, customers in places.items():
        for chunk in in_chunks([id_ for id_ in ids if "@" in id_ and id_ not in found], 10_000):
            owners = defaultdict[str, list[int]](list)
            lowered = customers.annotate(address=Lower(column)).order_by("pk")
            same = lowered.filter(address__in=[id_.lower() for id_ in chunk])
            for address, pk in same.values_list("address", "pk"):
                owners[address].append(pk)
            found |= {id_: owners[id_.lower()][0] for id_ in chunk if id_.lower() in owners}
    return found


def find_account(store: Store, platform_id: str) -> Customer | None:
    """The customer who has this id on the shop's platform."""
    accounts = PlatformAccount.objects.filter(store=store, platform_id=platform_id)
    return Customer.objects.filter(pk__in=accounts.values("customer")).first()


def erased_ids(store: Store, records: Sequence[CustomerRecord]) -> set[str]:
    """The ids of the records whose id or address is that of an erased customer."""
    names = [(record["customer_id"], record.get("email", "")) for record in records]
    gone = set[str]()
    for chunk in in_chunks(names, 5_000):
        gone |= erased_among(store, {name for pair in chunk for name in pair if name})
    return {id_ for id_, email in names if id_ in gone or email in gone}


def outdate(customer_pks: Iterable[int]) -> None:
    """Like `mark_changed`, but it queues no refresh: a rebuild follows an import."""
    for pks in in_chunks(sorted(customer_pks)):
        Customer.objects.filter(pk__in=pks).update(revision=new_revision())


def _write(writer: Writer, chunk: Sequence[CustomerRecord], gone: set[str]) -> list[int | None]:
    """Stops before a record that repeats a customer, so that each sees the one before it."""
    store, accounts = writer.store, _accounts(writer.store, chunk)
    known = find_customers(store, [record["customer_id"] for record in chunk])
    pks, seen = list[int | None](), set[object]()
    for record in chunk:
        id_, platform_id = record["customer_id"], record.get("platform_id", "")
        pk = accounts[platform_id]["customer_id"] if platform_id in accounts else known.get(id_)
        names = {pk, customer_key(id_), platform_id and (platform_id,)}
        if seen & names:
            break
        seen |= names - {None, ""}
        pks.append(None if id_ in gone else pk)
    found = Customer.objects.filter(pk__in=set(filter(None, pks))).select_for_update(no_key=True)
    stored = {r["id"]: r for r in rows_of(found, "id", "external_id", "unsubscribed_at", *BLANK)}
    silenced = _unsubscribed(store) if any(each.get("mail_consent") for each in chunk) else set()
    new, pairs = dict[int, Row](), []
    for at, (record, pk) in enumerate(zip(chunk, pks, strict=False)):
        version = accounts.get(record.get("platform_id", ""), {}).get("version")
        if pk and not is_outdated(record.get("version"), version):
            renamed = (
                {} if record["customer_id"] in known else {"external_id": record["customer_id"]}
            )
            pairs.append((stored[pk], _merged(stored[pk], record, silenced) | renamed))
        elif not pk and record["customer_id"] not in gone:
            new[at] = _merged(BLANK, record, silenced) | {"external_id": record["customer_id"]}
    changed = writer.update(Customer, pairs)
    outdate(changed)
    said = zip(chunk, pks, strict=False)
    _note_refusals(writer, [pk for record, pk in said if record.get("mail_consent") is False])
    for at, pk in zip(new, _create(writer, list(new.values())), strict=True):
        pks[at] = pk
    _link(writer, list(zip(chunk, pks, strict=False)), accounts)
    unchanged = len(stored) - len(changed)
    writer.counts.count("customers", created=len(new), updated=len(changed), unchanged=unchanged)
    return pks


def _note_refusals(writer: Writer, pks: Sequence[int | None]) -> None:
    """A live refusal outlasts the undoing of an earlier import, even one that refused too."""
    for chunk in () if writer.undoable else in_chunks(list(filter(None, pks))):
        Customer.objects.filter(pk__in=chunk).update(consent_refused_at=timezone.now())


def _merged(old: Row, record: CustomerRecord, silenced: set[str]) -> Row:
    row = {name: record.get(name, old[name]) for name in BLANK}
    traits = record.get("demographics", {})
    row["demographics"] = merged_traits(old["demographics"], traits, CUSTOMERS.fields)
    if old.get("unsubscribed_at") or str(row["email"]).casefold() in silenced:
        row["mail_consent"] = False
    return row | ({} if old["personalised"] else {"personalised": False})


def _create(writer: Writer, rows: list[Row]) -> Sequence[int]:
    """An opt-out is a change of its own, so that undoing can tell it from a later one."""
    same = {"store_id": writer.store.pk, "personalised": True}
    pks = writer.create(Customer, [row | same for row in rows])
    choices = ({"personalised": row["personalised"]} for row in rows)
    writer.update(Customer, zip(({"id": pk} | same for pk in pks), choices, strict=True))
    return pks


def _unsubscribed(store: Store) -> set[str]:
    objecting = Customer.objects.filter(store=store, unsubscribed_at__isnull=False)
    return {email.casefold() for email in objecting.values_list("email", flat=True) if email}


def _newcomer(record: CustomerRecord) -> CustomerRecord:
    """An order's version is not its customer's."""
    return record | {"customer_id": customer_key(record["customer_id"]), "version": None}


def _refuses(record: CustomerRecord, accounts: dict[str, Row]) -> bool:
    """The platform's own record of a customer has the last word on their consent."""
    described = accounts.get(record.get("platform_id", ""), {}).get("version")
    return record.get("mail_consent") is False and not described


def _accounts(store: Store, records: Sequence[CustomerRecord]) -> dict[str, Row]:
    ids = [id_ for record in records if (id_ := record.get("platform_id"))]
    accounts = PlatformAccount.objects.filter(store=store, platform_id__in=ids)
    return {row["platform_id"]: row for row in rows_of(accounts)}


def _link(
    writer: Writer, written: list[tuple[CustomerRecord, int | None]], accounts: dict[str, Row]
) -> None:
    """Notes each customer's platform id, and the latest version of them."""
    for record, pk in written:
        id_, version = record.get("platform_id"), record.get("version")
        if id_ and pk and id_ not in accounts:
            row = {"store_id": writer.store.pk, "customer_id": pk, "platform_id": id_}
            writer.create(PlatformAccount, [row | {"version": version}])
        elif id_ and pk and version and not is_outdated(version, accounts[id_]["version"]):
            writer.update(PlatformAccount, [(accounts[id_], {"version": version})])
