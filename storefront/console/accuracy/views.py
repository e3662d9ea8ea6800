"""The accuracy page: the shop's lists against best sellers, then every engine's figures."""

from collections import defaultdict
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from recommender.analyzer.auto import Auto
from storefront.console.accuracy.summary import summary
from storefront.console.frame import page, store_view
from storefront.jobs.queue import enqueue
from storefront.serving.models import Evaluation
from storefront.serving.pipeline.placements import KINDS, placements
from storefront.serving.runtime.state import StoreState
from storefront.serving.training.evaluation import SITUATIONS, ranked, rated, silent


@store_view
def accuracy(request: HttpRequest, state: StoreState) -> HttpResponse:
    test = summary(state)
    if request.method == "POST":
        if test.can_test and not test.busy:
            enqueue("evaluate", state.store.slug)
        return redirect("console:accuracy", state.store.slug)
    return page(
        request,
        state,
        "accuracy/accuracy.html",
        "comparison",
        test=test,
        in_use=_engines_in_use(state),
        charts=_charts(test.evaluation) if test.evaluation else [],
        **_blends(state),
    )


def _engines_in_use(state: StoreState) -> dict[str, list[str]]:
    """The titles of the placements that each engine serves. `auto` stands in for an unbuilt one."""
    titles, builds = defaultdict(list), state.engines.builds
    for placement in placements(state).values():
        if placement.enabled and KINDS[placement.kind].request.in_order is None:
            works = placement.engine in builds and not builds[placement.engine].unsuited
            if works or KINDS[placement.kind].request.fill:
                titles[placement.engine if works else "auto"].append(placement.title)
    return dict(titles)


def _blends(state: StoreState) -> dict[str, Any]:
    loaded = state.engines.get("auto")
    if loaded is None or not isinstance(auto := loaded.engine, Auto):
        return {}
    return {
        "period": auto.signals.period,
        "verdicts": {SITUATIONS[each]: verdict for each, verdict in auto.selections.items()},
        "advisers": [engine.name for engine in vars(auto.advisers).values() if engine],
    }


def _charts(evaluation: Evaluation) -> list[dict[str, Any]]:
    charts = [
        _chart(title, ranked(evaluation, each), "ndcg") | {"silent": silent(evaluation, each)}
        for each, title in SITUATIONS.items()
    ]
    charts.append(_chart("Projected ratings", rated(evaluation), "rmse"))
    return [chart for chart in charts if chart["rows"]]


def _chart(title: str, rows: list[dict[str, Any]], measure: str) -> dict[str, Any]:
    """Bars from 0, with 95% intervals, as percentages of the chart's width."""
    widest = max((row[measure][0] + 2 * row[measure][1] for row in rows), default=0) or 1
    for row in rows:
        mean, error = row["value"], _ = row[measure]
        edges = mean, max(0, mean - 1.96 * error), mean + 1.96 * error
        row["bar"], row["low"], row["high"] = (f"{edge / widest:.1%}" for edge in edges)
    return {"title": title, "rows": rows, "ranking": measure == "ndcg"}
