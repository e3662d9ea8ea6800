"""What the analyzer chose, and how the engines compare."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from recommender.analyzer.auto import Auto
from storefront.console.frame import page, store_view
from storefront.jobs.models import Job
from storefront.jobs.queue import enqueue
from storefront.serving.models import Evaluation
from storefront.serving.runtime.state import StoreState
from storefront.serving.training.evaluation import SITUATIONS, ranked, rated


@store_view
def accuracy(request: HttpRequest, state: StoreState) -> HttpResponse:
    slug = state.store.slug
    job = Job.objects.filter(kind="evaluate", store=slug).order_by("pk").last()
    busy = job is not None and job.state in (Job.State.WAITING, Job.State.RUNNING)
    if request.method == "POST":
        if not busy:
            enqueue("evaluate", slug)
        return redirect("console:accuracy", slug)
    evaluation = Evaluation.objects.filter(store=state.store).first()
    charts = []
    if evaluation:
        charts = [
            _chart(title, ranked(evaluation, each), "ndcg") for each, title in SITUATIONS.items()
        ]
        charts.append(_chart("Projected ratings", rated(evaluation), "rmse"))
    return page(
        request,
        state,
        "accuracy/accuracy.html",
        "comparison",
        job=job,
        busy=busy,
        evaluation=evaluation,
        charts=[chart for chart in charts if chart["rows"]],
        **_choices(state),
    )


def _choices(state: StoreState) -> dict[str, Any]:
    model = state.engines.get("auto")
    if model is None or not isinstance(auto := model.engine, Auto):
        return {}
    return {
        "period": auto.signals.period,
        "verdicts": {SITUATIONS[each]: verdict for each, verdict in auto.selections.items()},
        "advisers": [engine.name for engine in vars(auto.advisers).values() if engine],
    }


def _chart(title: str, rows: list[dict[str, Any]], measure: str) -> dict[str, Any]:
    """Bars from 0, with 95% intervals, as percentages of the chart's width."""
    widest = max((row[measure][0] + 2 * row[measure][1] for row in rows), default=0) or 1
    for row in rows:
        mean, error = row["value"], _ = row[measure]
        edges = mean, max(0, mean - 1.96 * error), mean + 1.96 * error
        row["bar"], row["low"], row["high"] = (f"{edge / widest:.1%}" for edge in edges)
    return {"title": title, "rows": rows, "ranking": measure == "ndcg"}
