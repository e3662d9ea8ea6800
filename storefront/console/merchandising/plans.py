"""The revenue plan: its form, its outlook before it is switched on, and its progress after."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from storefront.campaigns.models import PromotionList, Quota, RevenuePlan
from storefront.campaigns.plans.progress import count_impressions, queue_solving
from storefront.campaigns.plans.serving import PLANNED_KINDS
from storefront.console.frame import page, store_view
from storefront.console.merchandising.editing import RowForm, job_context, placement_titles, row_of
from storefront.console.merchandising.statuses import plan_status
from storefront.console.pickers import ProductsField
from storefront.serving.models.rules import today
from storefront.serving.runtime.state import StoreState, store_state

MAX_PRODUCTS = 300
MAX_IMPRESSIONS = 2_000_000_000
FEW_SALES = 100


def _impressions(label: str, initial: int | None = None, **options: Any) -> forms.IntegerField:
    return forms.IntegerField(
        label=label,
        initial=initial,
        required=False,
        min_value=0,
        max_value=MAX_IMPRESSIONS,
        **options,
    )


class PlanForm(RowForm):
    noun, list_url, page_url = "revenue plan", "console:plans", "console:plan"
    page_template = "plan_form.html"
    layout = {
        "The plan": "name objective placement places starts_on ends_on lists_a_day",
        "Promoted products": "products saved_list minimum maximum",
    }
    products = ProductsField(
        required=False, help_text="With none, the plan chooses among each customer's own best."
    )
    saved_list = forms.ModelChoiceField(
        PromotionList.objects.none(), label="Add a saved list", required=False, empty_label="None"
    )
    minimum = _impressions("Minimum impressions", help_text="For each product that you add now.")
    maximum = _impressions("Maximum impressions", help_text="It is never passed. Blank for none.")

    class Meta(RowForm.Meta):
        model = RevenuePlan
        exclude = ["store"]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        plan, day = self.instance, today(self.store)
        self.fields["placement"] = forms.ChoiceField(
            choices=placement_titles(store_state(self.store.slug), PLANNED_KINDS).items(),
            help_text="Lists that promise something else, such as “Similar”, cannot be planned.",
        )
        self.fields["saved_list"].queryset = PromotionList.objects.filter(store=self.store)  # type: ignore[attr-defined]
        quotas = plan.quotas.select_related("product") if plan.pk else ()
        self.quotas: dict[int, Quota] = {quota.product_id: quota for quota in quotas}
        self.initial["products"] = [quota.product for quota in quotas]
        if not plan.pk:
            self.initial.update(starts_on=day, ends_on=day + timedelta(days=13))
        for pk, quota in self.quotas.items():
            self.fields[f"minimum{pk}"] = _impressions(f"Minimum of {quota.product}", quota.minimum)
            self.fields[f"maximum{pk}"] = _impressions(f"Maximum of {quota.product}", quota.maximum)

    def quota_rows(self) -> list[tuple[Quota, list[forms.BoundField]]]:
        return [(q, [self[f"minimum{pk}"], self[f"maximum{pk}"]]) for pk, q in self.quotas.items()]

    def clean(self) -> None:
        super().clean()
        given = self.cleaned_data
        listed = saved.products.filter(archived=False) if (saved := given.get("saved_list")) else ()
        self.chosen = list(dict.fromkeys([*given.get("products", ()), *listed]))
        if len(self.chosen) > MAX_PRODUCTS:
            self.add_error("products", f"A plan promotes at most {MAX_PRODUCTS} products.")
        for suffix in ("", *self.quotas):
            most = given.get(f"maximum{suffix}")
            if most is not None and most < (given.get(f"minimum{suffix}") or 0):
                self.add_error(f"maximum{suffix}", "The maximum is below the minimum.")

    def saved(self) -> None:
        plan, given = self.instance, self.cleaned_data
        plan.quotas.exclude(product__in=self.chosen).delete()
        for product in self.chosen:
            suffix = product.pk if product.pk in self.quotas else ""
            limits = {
                "minimum": given[f"minimum{suffix}"] or 0,
                "maximum": given[f"maximum{suffix}"],
            }
            Quota.objects.update_or_create(plan=plan, product=product, defaults=limits)
        count_impressions(plan)  # a new maximum also covers those since the last count
        RevenuePlan.objects.filter(pk=plan.pk).update(outlook={})
        queue_solving(plan)


@dataclass(frozen=True)
class Change:
    label: str
    usual: float
    planned: float

    @property
    def percent(self) -> float | None:
        return 100 * (self.planned / self.usual - 1) if self.usual > 0 else None


@store_view
def plans(request: HttpRequest, state: StoreState) -> HttpResponse:
    titles = placement_titles(state)
    rows = [
        (
            each,
            plan_status(state, each),
            titles.get(each.placement, each.placement),
            _changes(each).get(each.objective),
        )
        for each in RevenuePlan.objects.filter(store=state.store).defer("allocation")
    ]
    return page(request, state, "merchandising/plans.html", plans=rows)


@store_view
def plan(request: HttpRequest, state: StoreState, pk: int) -> HttpResponse:
    found = row_of(state, RevenuePlan, pk)
    quotas = list(found.quotas.select_related("product"))
    return page(
        request,
        state,
        "merchandising/plan.html",
        plan=found,
        placement=placement_titles(state).get(found.placement, found.placement),
        status=plan_status(state, found),
        gain=_changes(found).get(found.objective),
        changes=_changes(found).values(),
        rough=found.outlook.get("sales", FEW_SALES) < FEW_SALES,
        quotas=quotas,
        unmet=[quota for quota in quotas if quota.shortfall >= 0.5],
        **job_context(state, "plan", plan=pk),
    )


def _changes(plan: RevenuePlan) -> dict[str, Change]:
    expected, currency = plan.outlook.get("expected", {}), plan.store.currency
    labels = {
        "revenue": f"Revenue ({currency})",
        "margin": f"Margin ({currency})",
        "relevance": "Products sold",
    }
    return {
        name: Change(label, *expected[name])
        for name, label in labels.items()
        if any(expected.get(name, ()))
    }
