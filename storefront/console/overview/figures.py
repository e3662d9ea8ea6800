"""The figures of a store's overview."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple, Self

from django.db.models import Sum

from storefront.campaigns.models import DailyStats
from storefront.console.accuracy.summary import Summary, summary
from storefront.console.overview.activity import Activity, activity
from storefront.serving.models.rules import today
from storefront.serving.runtime.state import StoreState

DAYS = 30


class Sales(NamedTuple):
    """The lists' totals over the last `DAYS` days."""

    impressions: int
    clicks: int
    revenue: Decimal


@dataclass(frozen=True)
class Overview:
    state: StoreState
    activity: Activity
    test: Summary
    sales: Sales
    built_at: datetime | None

    @classmethod
    def of(cls, state: StoreState) -> Self:
        since = today(state.store) - timedelta(days=DAYS - 1)
        days = DailyStats.objects.filter(store=state.store, day__gte=since)
        totals = days.aggregate(**{f"all_{name}": Sum(name, default=0) for name in Sales._fields})
        sales = Sales(*(totals[f"all_{name}"] for name in Sales._fields))
        main = state.engines.builds.get("auto") or state.engines.builds.get("best-sellers")
        built_at = main.snapshot.created_at if main else None
        return cls(state, activity(state), summary(state), sales, built_at)
