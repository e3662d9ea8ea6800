"""A/B experiments: their form and their results."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse

from storefront.campaigns.analytics.experiments import Result, is_final, results
from storefront.campaigns.models import Experiment, RevenuePlan
from storefront.campaigns.models.analytics import HIDDEN, NO_PLAN
from storefront.console.engine_names import EngineField, engine_choices, engine_title
from storefront.console.frame import page, store_view
from storefront.console.merchandising.editing import RowForm, placement_titles, row_of
from storefront.console.merchandising.statuses import experiment_status
from storefront.serving.pipeline.placements import KINDS, MAIL, placements
from storefront.serving.runtime.state import StoreState, store_state

SETTINGS = {
    "": "The placement as it is",
    HIDDEN: "No list at all",
    NO_PLAN: "Without the revenue plan",
}
CHOICES = [*SETTINGS.items(), *engine_choices()]
OUTCOMES = {
    "clicked": "{} of its shoppers clicked",
    "ordered": "{} of its shoppers ordered",
    "revenue": "its shoppers spent {} each",
}


class ExperimentForm(RowForm):
    noun, list_url, page_url = "experiment", "console:experiments", "console:experiment"
    layout = {
        "What is compared": "name placement setting_a setting_b",
        "How it is judged": "measure days",
    }
    setting_a = EngineField(label="Group A sees", choices=CHOICES, required=False)
    setting_b = EngineField(label="Group B sees", choices=CHOICES, required=False)

    class Meta(RowForm.Meta):
        model = Experiment
        exclude = ["store"]
        labels = {"measure": "Judge by"}

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        titles = placement_titles(store_state(self.store.slug), KINDS.keys() - {MAIL})
        self.fields["placement"] = forms.ChoiceField(choices=titles.items())

    def clean(self) -> None:
        super().clean()
        given = self.cleaned_data
        if self.instance.started_at and set(self.changed_data) - {"name"}:
            raise ValidationError("Once it has started, only its name can change.")
        hides = HIDDEN in (given.get("setting_a"), given.get("setting_b"))
        if hides and given.get("measure") == Experiment.Measure.CLICKED:
            self.add_error("measure", "Nobody can click a hidden list. Judge by orders or revenue.")


@dataclass(frozen=True)
class Line:
    """A result in the units that staff read."""

    result: Result

    @property
    def figures(self) -> list[str]:
        """A, B, and then the difference and its interval, if there is one."""
        result, money = self.result, self.result.measure == Experiment.Measure.REVENUE
        scale, unit, points = (1, "", "") if money else (100, "%", " points")
        figures = [f"{scale * arm.mean:,.2f}{unit}" for arm in (result.a, result.b)]
        if found := result.difference:
            figures.append(f"{scale * found.estimate:+,.2f}{points}")
            figures.append(f"{scale * found.low:+,.2f} to {scale * found.high:+,.2f}")
        return figures

    @property
    def bar(self) -> dict[str, str]:
        """The interval on an axis from 0 to 200, with no difference at 100."""
        if not (found := self.result.difference):
            return {}
        reach = max(abs(found.low), abs(found.high)) or 1
        return {name: f"{100 + 92 * value / reach:.1f}" for name, value in vars(found).items()}


@store_view
def experiments(request: HttpRequest, state: StoreState) -> HttpResponse:
    rows = [_summary(state, each) for each in Experiment.objects.filter(store=state.store)]
    return page(request, state, "merchandising/experiments.html", experiments=rows)


@store_view
def experiment(request: HttpRequest, state: StoreState, pk: int) -> HttpResponse:
    summary = _summary(state, row_of(state, Experiment, pk))
    return page(request, state, "merchandising/experiment.html", **summary)


def _summary(state: StoreState, experiment: Experiment) -> dict[str, Any]:
    found = results(experiment)
    return {
        "experiment": experiment,
        "placement": placement_titles(state).get(experiment.placement, experiment.placement),
        "a": _title(experiment.setting_a),
        "b": _title(experiment.setting_b),
        "status": experiment_status(state, experiment),
        "equal_arms": _has_equal_arms(state, experiment),
        "outcomes": [
            OUTCOMES[experiment.measure].format(each) for each in Line(found[0]).figures[:2]
        ],
        "verdict": _verdict(experiment, found[0]),
        "lines": [Line(result) for result in found],
    }


def _title(setting: str) -> str:
    return SETTINGS.get(setting) or engine_title(setting)


def _has_equal_arms(state: StoreState, experiment: Experiment) -> bool:
    """Whether both groups get the same list, though their settings may read differently."""
    placement = placements(state).get(experiment.placement)
    as_it_is = {"", placement.engine if placement else ""}
    plans = RevenuePlan.objects.filter(store=state.store, placement=experiment.placement)
    if not plans.filter(active=True).exists():
        as_it_is.add(NO_PLAN)
    settings = {experiment.setting_a, experiment.setting_b}
    return len(settings) == 1 or (settings <= as_it_is and not is_final(experiment))


def _verdict(experiment: Experiment, result: Result) -> str:
    if not experiment.started_at:
        return "Not started"
    if result.difference and result.difference.winner:
        return f"{result.difference.winner} wins"
    if not is_final(experiment):
        return "Too early to tell"
    return "No clear difference" if result.difference else "Too few shoppers to tell"
