"""Impressions, clicks, basket adds and attributed revenue, by placement or engine, over time."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from typing import Any

from django import forms
from django.db.models import QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from storefront.campaigns.days import days_from
from storefront.campaigns.models import DailyStats, StatsCursor
from storefront.console.frame import page, store_view
from storefront.console.merchandising.charts import Chart, stacked
from storefront.console.merchandising.editing import PLACEMENT_TITLES, latest_job
from storefront.jobs.queue import enqueue
from storefront.serving.models.rules import today
from storefront.serving.runtime.state import StoreState

MEASURES = {
    "impressions": "Impressions",
    "clicks": "Clicks",
    "basket_adds": "Basket adds",
    "revenue": "Attributed revenue",
}
SUMS = {f"all_{measure}": Sum(measure, default=0) for measure in MEASURES}
MAX_SERIES = 6
OTHERS = "Others"


class ViewForm(forms.Form):
    days = forms.ChoiceField(
        label="Period", choices=[(n, f"Last {n} days") for n in (30, 7, 90, 365)], required=False
    )
    by = forms.ChoiceField(
        label="Split by", choices=[("placement", "Placement"), ("engine", "Engine")], required=False
    )
    placement = forms.ChoiceField(
        choices=[("", "All"), *(each for each in PLACEMENT_TITLES.items() if each[0] != "advert")],
        required=False,
    )


@store_view
def dashboard(request: HttpRequest, state: StoreState) -> HttpResponse:
    store = state.store
    if request.method == "POST":
        enqueue("tally", store.slug)
        return redirect(request.get_full_path())
    form = ViewForm(request.GET, label_suffix="")
    given = form.cleaned_data if form.is_valid() else {}
    last = today(store)
    days = days_from(last - timedelta(days=int(given.get("days") or 30) - 1), last)
    stats = DailyStats.objects.filter(store=store, day__gte=days[0])
    if given.get("placement"):
        stats = stats.filter(placement=given["placement"])
    series, charts = _charts(stats, given.get("by") or "placement", days)
    rows = map(_rated, stats.values("placement", "engine").annotate(**SUMS))
    return page(
        request,
        state,
        "merchandising/dashboard.html",
        form=form,
        totals=_rated(stats.aggregate(**SUMS)),
        series=series,
        charts=charts,
        rows=sorted(rows, key=lambda row: (-row["all_revenue"], -row["all_impressions"])),
        mark=StatsCursor.objects.filter(store=store).first(),
        job=latest_job(state, "tally"),
    )


def _charts(
    stats: QuerySet[DailyStats], by: str, days: list[date]
) -> tuple[list[str], list[Chart]]:
    rows = list(stats.values("day", by).annotate(**SUMS))
    clicks = Counter[str]()
    for row in rows:
        clicks[row[by]] += row["all_clicks"]
    leading = sorted(clicks, key=lambda name: (-clicks[name], name))[:MAX_SERIES]
    titles = {
        name: PLACEMENT_TITLES.get(name, name) if by == "placement" else name for name in leading
    }
    names = [*titles.values(), *([OTHERS] if len(clicks) > len(leading) else [])]
    charts = []
    for measure, title in MEASURES.items():
        series: dict[str, dict[date, float]] = {name: defaultdict(float) for name in names}
        for row in rows:
            series[titles.get(row[by], OTHERS)][row["day"]] += float(row[f"all_{measure}"])
        charts.append(stacked(title, days, series))
    return names, charts


def _rated(row: Any) -> dict[str, Any]:
    placement = row.get("placement", "")
    rate = 100 * row["all_clicks"] / (row["all_impressions"] or 1)
    return {**row, "rate": rate, "title": PLACEMENT_TITLES.get(placement, placement)}
