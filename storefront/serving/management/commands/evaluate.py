from argparse import ArgumentParser
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table

from recommender.registry import ENGINES
from storefront.catalogue.models import Store
from storefront.config.commands import IraCommand, progress
from storefront.serving.training.evaluation import SITUATIONS, evaluate, ranked, rated, silent
from storefront.serving.training.evaluation_summary import lifts

MEASURES = {
    "ndcg": ("NDCG@10", "{0[0]:.3f} ± {0[1]:.3f}"),
    "recall": ("Recall@10", "{0[0]:.3f} ± {0[1]:.3f}"),
    "rmse": ("RMSE", "{0[0]:.3f} ± {0[1]:.3f}"),
    "coverage": ("Answered", "{:.0%}"),
    "catalogue_share": ("Catalogue", "{:.0%}"),
    "seconds": ("Build", "{:.1f} s"),
}


class Command(IraCommand):
    help = "Compares the engines on the store's own latest period."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("store")
        parser.add_argument(
            "--engine",
            action="append",
            default=[],
            choices=ENGINES,
            help="test only these, and store nothing; default: every engine",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        store = Store.named(options["store"])
        with progress.status("Reading the store") as status:
            found = evaluate(store, lambda name: status.update(f"Trying {name}"), options["engine"])
        output = Console(markup=False, highlight=False, width=100)
        period = f"{found.period_start:%Y-%m-%d} to {found.period_end:%Y-%m-%d}"
        for lift in lifts(found):
            output.print(f"{lift.title}, {lift.engine}: {lift.verdict}. {lift.figures}")
        output.print(f"\nFitted on what came before, tested on {period}. ± is one standard error.")
        tables = [
            (title, ranked(found, key), silent(found, key)) for key, title in SITUATIONS.items()
        ]
        for title, rows, left_out in [*tables, ("Ratings", rated(found), [])]:
            if rows:
                output.print(f"\n{title} ({rows[0]['cases']:,} cases)", _table(rows))
            if rows and left_out:
                output.print(f"No answer to this kind of question: {', '.join(left_out)}.")
        for result in found.results:
            if result["unsuited"]:
                output.print(f"{result['engine']} was left out. {result['unsuited']}")
            if result["adviser_weight"]:
                output.print(f"{result['engine']} improves auto as an adviser.")


def _table(rows: list[dict[str, Any]]) -> Table:
    measures = {key: measure for key, measure in MEASURES.items() if key in rows[0]}
    columns = (Column(title, justify="right") for title, _ in measures.values())
    table = Table("Engine", *columns, box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(
            row["engine"], *(form.format(row[key]) for key, (_, form) in measures.items())
        )
    return table
