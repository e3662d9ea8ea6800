"""Small files, and the store that they give."""

import csv
import io

from storefront.catalogue.models import OFFERED, Product, Store
from storefront.importing.exporting import EXPORTS
from storefront.importing.loading import load
from storefront.importing.options import Options, Source
from storefront.importing.spreadsheets import write_csv


def source(content, name="file.csv", **layout):
    data = content.encode() if isinstance(content, str) else content
    return Source(name, lambda: io.BytesIO(data), **layout)


def loaded(*contents, slug="shop", **options):
    """Loads these files, and gives the last one's report."""
    return load(slug, [source(content) for content in contents], Options(**options))[-1]


def exported(what, slug="shop"):
    text = io.StringIO(newline="")
    write_csv(text, *EXPORTS[what](Store.named(slug)))
    return text.getvalue()


def everything(slug="shop"):
    return [exported(what, slug) for what in EXPORTS]


def rows(what, *columns, slug="shop"):
    """These columns of an export: plain values for one column, else tuples."""
    records = csv.DictReader(io.StringIO(exported(what, slug), newline=""))
    picked = [tuple(record.get(column, "") for column in columns) for record in records]
    return [row[0] for row in picked] if len(columns) == 1 else picked


def skipped(report):
    """The reason for each skipped row, by its number."""
    return {row: reason for reason, numbers in report.skipped.items() for row in numbers}


def offered(slug="shop"):
    products = Product.objects.filter(OFFERED, store__slug=slug)
    return set(products.values_list("external_id", flat=True))


def contents(slug="shop"):
    """The exports, whatever the order of their rows."""
    return [sorted(text.splitlines()) for text in everything(slug)]
