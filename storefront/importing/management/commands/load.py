import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.template.defaultfilters import pluralize
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from storefront.catalogue.models import Store
from storefront.config.commands import IraCommand, progress
from storefront.importing.dates import DAY_FIRST, MONTH_FIRST
from storefront.importing.formats import FORMATS
from storefront.importing.loading import load
from storefront.importing.options import Options, Source
from storefront.importing.report import OUTCOMES, Report, write_skipped
from storefront.importing.spreadsheets import use_utf8
from storefront.importing.tables import about
from storefront.jobs.queue import enqueue


class Command(IraCommand):
    help = "Imports files into a store, creating it if needed. Each file's kind is told from it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("store")
        add("files", nargs="+", type=Path, metavar="FILE", help="a table, or a folder of them")
        add("--scale", nargs=2, type=float, metavar=("MIN", "MAX"), help="the rating scale")
        order = parser.add_mutually_exclusive_group()
        for first, reading in (DAY_FIRST, "3 April"), (MONTH_FIRST, "4 March"):
            flag, meaning = f"--{first}-first", f"03/04 is {reading}"
            order.add_argument(flag, dest="first", action="store_const", const=first, help=meaning)
        add("--decimal", choices=".,", metavar="MARK", help="the decimal mark: . or ,")
        add("--name", help="the store's name as shoppers see it")
        add("--currency", metavar="CODE", help="the store's currency, such as EUR")
        add("--time-zone", metavar="ZONE", help="the store's time zone, such as Europe/Paris")
        add("--format", choices=FORMATS, default="", metavar="NAME", help=", ".join(FORMATS))
        add("--column", action="append", default=[], metavar="FIELD=HEADER", help="maps a column")
        add("--skipped", type=Path, metavar="FILE", help="writes the skipped rows to a new file")

    def handle(self, *args: Any, **options: Any) -> None:
        slug, path = options["store"], options["skipped"]
        layout = {"format": options["format"], "columns": _mapping(options["column"])}
        sources = [replace(each, **layout) for at in options["files"] for each in Source.at(at)]
        given = Options(**{f.name: options[f.name] for f in fields(Options) if options[f.name]})
        if path and (path.exists() or not path.parent.is_dir()):
            raise ValidationError(f"--skipped needs a new file in a folder that exists: {path}")
        existed = Store.objects.filter(slug=slug).exists()
        reports = _load_with_bar(slug, sources, given)
        use_utf8(sys.stdout)
        for report in reports:
            self.stdout.write("\n  ".join(_lines(report.summary())))
        if path:
            with about(str(path)), path.open("w", encoding="utf-8", newline="") as file:
                write_skipped(file, reports)
        if any(report.changed for report in reports):
            if existed:  # a running site catches up by itself; it builds new stores anyway
                enqueue("rebuild", slug)
            progress.print(f"To build its recommendations now, run: ira rebuild {slug}")


def _mapping(pairs: list[str]) -> dict[str, str]:
    if malformed := [pair for pair in pairs if "=" not in pair]:
        raise ValidationError(f"Write --column {malformed[0]!r} as FIELD=HEADER.")
    return dict(pair.split("=", 1) for pair in pairs)


def _load_with_bar(slug: str, sources: list[Source], options: Options) -> list[Report]:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    bar = Progress(*columns, console=progress, transient=True)
    task = bar.add_task("Waiting for another import of this store", total=1)

    def advance(share: float, message: str) -> None:
        bar.update(task, completed=share, description=message)

    with bar if progress.is_terminal else nullcontext():
        return load(slug, sources, options, advance)


def _lines(summary: dict[str, Any]) -> Iterator[str]:
    rows = summary["rows"]
    yield f"{summary['file']}: {summary['format']}, {rows:,} row{pluralize(rows)}"
    for tally in summary["counts"]:
        outcomes = (f"{tally[outcome]:,} {outcome}" for outcome in OUTCOMES if tally[outcome])
        yield f"{tally['thing']}: {', '.join(outcomes)}"
    for skip in summary["skipped"]:
        example = f", such as {skip['example']!r}" if skip["example"] else ""
        yield f"skipped {skip['count']:,}: {skip['reason']} ({skip['rows']}{example})"
    yield from summary["notes"]
