"""Stores categories, which are known by their paths."""

from collections import defaultdict
from collections.abc import Iterable

from django.db import transaction

from storefront.catalogue.models import PATH_SEPARATOR, Category, parent_links
from storefront.importing.paths import lineage
from storefront.importing.writers.base import Writer, in_chunks


def write_categories(writer: Writer, paths: Iterable[str]) -> dict[str, int]:
    """Creates what is missing, parents first. Returns their keys and their ancestors', by path."""
    levels, pks = defaultdict[int, dict[str, None]](dict), dict[str, int]()
    for path in dict.fromkeys(paths):
        for depth, ancestor in enumerate(lineage(path)):
            levels[depth][ancestor] = None
    stored = Category.objects.filter(store=writer.store).order_by()
    for depth in sorted(levels):
        for chunk in in_chunks(list(levels[depth])):
            with transaction.atomic():
                writer.store.lock()
                pks.update(stored.filter(path__in=chunk).values_list("path", "pk"))
                pks |= _create(writer, [path for path in chunk if path not in pks], pks)
    return pks


def write_further_parents(writer: Writer, links: list[tuple[str, str]]) -> None:
    import networkx

    pks = write_categories(writer, (path for link in links for path in link))
    upward = networkx.DiGraph(parent_links(writer.store.pk))
    upward.add_nodes_from(pks.values())
    further = Category.also_under.through
    for child, parent in dict.fromkeys(links):
        if networkx.has_path(upward, pks[parent], pks[child]):
            writer.counts.notes.append(f"{child!r} was not put under {parent!r}: that is a cycle.")
            continue
        upward.add_edge(pks[child], pks[parent])
        link = {"from_category_id": pks[child], "to_category_id": pks[parent]}
        if not further.objects.filter(**link).exists():
            with transaction.atomic():
                Category.mark_owners([writer.store.pk])
                writer.create(further, [link])
            writer.counts.count_named("categories", updated=[child])


def _create(writer: Writer, paths: list[str], parents: dict[str, int]) -> dict[str, int]:
    if paths:
        Category.mark_owners([writer.store.pk])
    rows = [
        {"store_id": writer.store.pk, "path": path, "name": name, "parent_id": parents.get(parent)}
        for path in paths
        for parent, _, name in [path.rpartition(PATH_SEPARATOR)]
    ]
    writer.counts.count_named("categories", created=paths)
    return dict(zip(paths, writer.create(Category, rows), strict=True))
