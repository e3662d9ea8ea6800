"""Compares a store's engines, keeps the result, and lets it choose the analyzer's advisers."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone

from recommender.evaluation.comparison import ADVISERS, Result, compare
from storefront.catalogue.models import Store
from storefront.jobs.queue import enqueue
from storefront.serving.models import EngineOptions, Evaluation
from storefront.serving.models.builds import engine_options
from storefront.serving.training.reading import read_store

MIN_DAYS = 5
SITUATIONS = {
    "discover": "Known customers: products new to them",
    "reorder": "Known customers: repeats allowed",
    "basket": "The rest of a basket",
    "visit": "The next steps of a visit",
}


class TooShortError(ValidationError):
    """The store has too little history to hold any of it back."""


def evaluate(
    store: Store, starting: Callable[[str], object] = str, engines: Sequence[str] = ()
) -> Evaluation:
    """Tests the engines. `starting` is told each one's name. Only a test of all is stored."""
    data, keys = read_store(store)
    if data.span < MIN_DAYS:
        raise TooShortError(
            f"A comparison needs dated events over at least {MIN_DAYS} trading days, "
            f"and {store.slug} has {data.span:.0f}."
        )
    options = engine_options(store)
    results = list(compare(data, options, starting, engines))
    seconds = keys.clock.second(keys.clock.days[-1] - data.period), keys.clock.seconds[-1]
    start, end = (datetime.fromtimestamp(second, UTC) for second in seconds)
    found = {"period_start": start, "period_end": end, "results": list(map(asdict, results))}
    if engines:
        return Evaluation(store=store, **found)
    _appoint_advisers(store, options.get("auto", {}), results)
    return Evaluation.objects.update_or_create(
        store=store, defaults={**found, "made_at": timezone.now()}
    )[0]


def ranked(evaluation: Evaluation, situation: str) -> list[dict[str, Any]]:
    """One situation's figures, best engine first, without the engines that never answered."""
    rows = [row for row in _rankings(evaluation, situation) if row["coverage"]]
    return sorted(rows, key=lambda row: -row["ndcg"][0])


def silent(evaluation: Evaluation, situation: str) -> list[str]:
    """The engines that answered no case of the situation."""
    return [row["engine"] for row in _rankings(evaluation, situation) if not row["coverage"]]


def rated(evaluation: Evaluation) -> list[dict[str, Any]]:
    rows = [
        {"engine": result["engine"], "seconds": result["seconds"], **result["rating"]}
        for result in evaluation.results
        if result["rating"]
    ]
    return sorted(rows, key=lambda row: row["rmse"][0])


def _rankings(evaluation: Evaluation, situation: str) -> list[dict[str, Any]]:
    return [
        {"engine": result["engine"], "seconds": result["seconds"], **result["rankings"][situation]}
        for result in evaluation.results
        if situation in result["rankings"]
    ]


def _appoint_advisers(store: Store, options: dict[str, Any], results: list[Result]) -> None:
    if not options.get("choose_advisers", True):
        return
    chosen = {key: value for key, value in options.items() if key not in ADVISERS}
    chosen |= {r.engine.replace("-", "_"): r.adviser_weight for r in results if r.adviser_weight}
    if any(chosen.get(key, 0) != options.get(key, 0) for key in ADVISERS):
        EngineOptions.objects.update_or_create(
            store=store, engine="auto", defaults={"options": chosen}
        )
        enqueue("rebuild", store.slug, engines=["auto"])
