"""Impressions, clicks, basket adds and attributed revenue, by placement or engine, over time."""

from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import date, timedelta
from typing import Any

from django import forms
from django.db.models import QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from storefront.campaigns.days import days_from
from storefront.campaigns.models import DailyStats, StatsCursor
from storefront.console.engine_names import engine_title
from storefront.console.frame import page, store_view
from storefront.console.merchandising.charts import Chart, stacked
from storefront.console.merchandising.editing import job_context, placement_titles
from storefront.jobs.queue import enqueue
from storefront.serving.models.rules import today
from storefront.serving.runtime.state import StoreState

MEASURES = {
    "impressions": "Products shown",
    "clicks": "Clicks",
    "basket_adds": "Basket adds",
    "revenue": "Sales after a click",
}
SUMS = {f"all_{measure}": Sum(measure, default=0) for measure in MEASURES}
MAX_SERIES = 6
OTHERS = "Others"
Title = Callable[[str], str]


class ViewForm(forms.Form):
    days = forms.ChoiceField(
        label="Period", choices=[(n, f"Last {n} days") for n in (30, 7, 90, 365)], required=False
    )
    by = forms.ChoiceField(
        label="Split by", choices=[("placement", "Placement"), ("engine", "Engine")], required=False
    )

    def __init__(self, data: Any, titles: dict[str, str]) -> None:
        super().__init__(data, label_suffix="")
        choices = [("", "All"), *titles.items()]
        self.fields["placement"] = forms.ChoiceField(choices=choices, required=False)


@store_view
def dashboard(request: HttpRequest, state: StoreState) -> HttpResponse:
    store = state.store
    if request.method == "POST":
        enqueue("tally", store.slug)
        return redirect(request.get_full_path())
    titles = placement_titles(state)
    form = ViewForm(request.GET, titles)
    given = form.cleaned_data if form.is_valid() else {}
    last = today(store)
    days = days_from(last - timedelta(days=int(given.get("days") or 30) - 1), last)
    stats = DailyStats.objects.filter(store=store, day__gte=days[0])
    if given.get("placement"):
        stats = stats.filter(placement=given["placement"])

    def title(placement: str) -> str:
        return titles.get(placement, f"{placement} (deleted)" if placement else "No placement")

    by = given.get("by") or "placement"
    series, charts = _charts(stats, by, title if by == "placement" else engine_title, days)
    return page(
        request,
        state,
        "merchandising/dashboard.html",
        form=form,
        days=len(days),
        totals=_with_rate(stats.aggregate(**SUMS)),
        series=series,
        charts=charts,
        rows=_rows(stats, title, "placement"),
        engine_rows=_rows(stats, title, "placement", "engine"),
        cursor=StatsCursor.objects.filter(store=store).first(),
        **job_context(state, "tally"),
    )


def _rows(stats: QuerySet[DailyStats], title: Title, *by: str) -> list[dict[str, Any]]:
    rows = stats.values(*by).annotate(**SUMS).order_by("-all_revenue", "-all_impressions")
    return [_with_rate(row) | {"title": title(row["placement"])} for row in rows]


def _charts(
    stats: QuerySet[DailyStats], by: str, title: Title, days: list[date]
) -> tuple[list[str], list[Chart]]:
    rows = list(stats.values("day", by).annotate(**SUMS))
    clicks = Counter[str]()
    for row in rows:
        clicks[row[by]] += row["all_clicks"]
    leading = sorted(clicks, key=lambda name: (-clicks[name], name))[:MAX_SERIES]
    titles = {name: title(name) for name in leading}
    names = [*titles.values(), *([OTHERS] if len(clicks) > len(leading) else [])]
    charts = []
    for measure, caption in MEASURES.items():
        series: dict[str, dict[date, float]] = {name: defaultdict(float) for name in names}
        for row in rows:
            series[titles.get(row[by], OTHERS)][row["day"]] += float(row[f"all_{measure}"])
        charts.append(stacked(caption, days, series))
    return names, charts


def _with_rate(row: Any) -> dict[str, Any]:
    return {**row, "rate": 100 * row["all_clicks"] / (row["all_impressions"] or 1)}
