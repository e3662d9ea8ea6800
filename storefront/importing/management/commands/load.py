import sys
from argparse import ArgumentParser, ArgumentTypeError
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
from storefront.importing.tables import Placing, about, listed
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
        add("--as-mapped", action="store_true", help="loads a file that seems to be misread")
        add("--separator", type=_separator, default="", metavar="MARK", help="such as ; or tab")
        add("--header-row", type=int, metavar="NUMBER", help="the row of the column names")
        add("--sheet", default="", metavar="NAME", help="a workbook's sheet")
        add("--dry-run", action="store_true", help="prints the report, and stores nothing")
        whole = parser.add_mutually_exclusive_group().add_argument
        whole("--complete", action="store_const", const=True, help="archives products it lacks")
        whole("--partial", dest="complete", action="store_const", const=False, help="archives none")
        add("--skipped", type=Path, metavar="FILE", help="writes the skipped rows to a new file")

    def handle(self, *args: Any, **options: Any) -> None:
        slug, path = options["store"], options["skipped"]
        layout = {"format": options["format"], "columns": _mapping(options["column"])}
        placing = Placing(**{f.name: options[f.name] for f in fields(Placing)})
        layout |= {"as_mapped": options["as_mapped"], "placing": placing}
        sources = [replace(each, **layout) for at in options["files"] for each in Source.at(at)]
        given = Options(**{f.name: options[f.name] for f in fields(Options) if options[f.name]})
        given = replace(given, complete=options["complete"])
        if path and (path.exists() or not path.parent.is_dir()):
            raise ValidationError(f"--skipped needs a new file in a folder that exists: {path}")
        existed = Store.objects.filter(slug=slug).exists()
        reports = _load_with_bar(slug, sources, given)
        use_utf8(sys.stdout)
        for report in reports:
            self.stdout.write("\n  ".join(_lines(report.summary(), given.dry_run)))
        if path:
            with about(str(path)), path.open("w", encoding="utf-8", newline="") as file:
                write_skipped(file, reports)
        if given.dry_run:
            self.stdout.write("This was a dry run: nothing was stored.")
        elif any(report.changed for report in reports):
            if existed:  # a running site catches up by itself; it builds new stores anyway
                enqueue("rebuild", slug)
            progress.print(f"To build its recommendations now, run: ira rebuild {slug}")
            progress.print(f"To take this import back, run: ira undo {slug}")


def _separator(mark: str) -> str:
    if len(mark := {"tab": "\t", "\\t": "\t"}.get(mark, mark)) > 1 or mark in set('"\r\n'):
        raise ArgumentTypeError("give one character, or the word tab")
    return mark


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


def _lines(summary: dict[str, Any], with_examples: bool) -> Iterator[str]:
    rows = summary["rows"]
    yield f"{summary['file']}: {summary['format']}, {rows:,} row{pluralize(rows)}"
    yield from (f"Warning: {warning}" for warning in summary["warnings"])
    for counts in summary["counts"]:
        outcomes = (f"{counts[outcome]:,} {outcome}" for outcome in OUTCOMES if counts[outcome])
        yield f"{counts['thing']}: {', '.join(outcomes)}"
        for each in summary["examples"] if with_examples else ():
            if each["thing"] == counts["thing"]:
                yield f"  {each['outcome']}: {listed(each['names'])}{' …' * each['more']}"
    for skip in summary["skipped"]:
        example = f", such as {skip['example']!r}" if skip["example"] else ""
        yield f"skipped {skip['count']:,}: {skip['reason']} ({skip['rows']}{example})"
    yield from summary["notes"]
