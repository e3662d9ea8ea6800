"""Advert campaigns, their creatives and the schedule."""

from datetime import timedelta
from typing import Any

from django import forms
from django.db.models import QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from storefront.campaigns.adverts.cells import cell_parts
from storefront.campaigns.adverts.counting import count_adverts, total_campaigns
from storefront.campaigns.links import picture_url
from storefront.campaigns.models import AdvertSchedule, AdvertStats, Campaign, Creative, Slot
from storefront.catalogue.models import Store
from storefront.console.frame import page, store_view
from storefront.console.merchandising.editing import RowForm, form_field, row_of
from storefront.console.merchandising.statuses import campaign_status
from storefront.console.pickers import StoreForm
from storefront.jobs.queue import enqueue
from storefront.serving.models.rules import Segment, today
from storefront.serving.runtime.state import StoreState

MAX_CREATIVES = 10
STANDINGS = {"guest": "Guests", "new": "New customers", "buyer": "Buyers"}


class CreativeForm(StoreForm, forms.ModelForm[Creative]):
    class Meta:
        model = Creative
        fields = ["headline", "text", "product", "link", "image_url"]
        formfield_callback = form_field


Creatives = forms.inlineformset_factory(
    Campaign,
    Creative,
    CreativeForm,
    extra=1,
    can_delete_extra=False,
    min_num=1,
    validate_min=True,
    max_num=MAX_CREATIVES,
    validate_max=True,
)


class CampaignForm(RowForm):
    noun, list_url, page_url = "campaign", "console:adverts", "console:campaign"
    page_template = "campaign_form.html"
    layout = {
        "Where, when and for whom": "name sponsor slots segment starts_on ends_on enabled",
        "The deal": "guaranteed max_exposures price_per_exposure price_per_click",
    }
    slots = forms.MultipleChoiceField(
        label="Pages", choices=Slot.choices, widget=forms.CheckboxSelectMultiple
    )

    class Meta(RowForm.Meta):
        model = Campaign
        exclude = ["store"]
        help_texts = {
            "guaranteed": "An exposure is one visit that sees the advert on one kind of page.",
            "max_exposures": "It is never passed. Blank for none.",
        }

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if not self.instance.pk:
            day = today(self.store)
            self.initial.update(starts_on=day, ends_on=day + timedelta(days=13))
        self.creatives = Creatives(
            self.data if self.is_bound else None,
            instance=self.instance,
            form_kwargs={"store": self.store, "label_suffix": ""},
        )

    def is_valid(self) -> bool:
        return all([super().is_valid(), self.creatives.is_valid()])

    def previews(self) -> list[tuple[Creative, str]]:
        """The adverts as they are typed, valid or not, each with its picture."""
        self.is_valid()
        typed = [form for form in self.creatives if not form.cleaned_data.get("DELETE")]
        adverts = [form.instance for form in typed if form.instance.headline]
        return [(each, _picture(self.store, each)) for each in adverts]

    def saved(self) -> None:
        self.creatives.save()
        if "max_exposures" in self.changed_data:  # it also covers those since the last count
            count_adverts(self.store, today(self.store))
            total_campaigns(self.store)
        enqueue("tally", self.store.slug)


def pause(campaign: Campaign) -> None:
    _switch(campaign, enabled=False)


def resume(campaign: Campaign) -> None:
    _switch(campaign, enabled=True)


def _switch(campaign: Campaign, enabled: bool) -> None:
    Campaign.objects.filter(pk=campaign.pk).update(enabled=enabled)
    enqueue("tally", campaign.store.slug)  # for a new schedule


class ObjectiveForm(forms.ModelForm[AdvertSchedule]):
    class Meta:
        model = AdvertSchedule
        fields = ["objective"]


@store_view
def adverts(request: HttpRequest, state: StoreState) -> HttpResponse:
    store = state.store
    schedule = AdvertSchedule.objects.filter(store=store).first() or AdvertSchedule(store=store)
    form = ObjectiveForm(request.POST or None, instance=schedule)
    if form.is_valid():
        form.save()
        enqueue("tally", store.slug)
        return redirect("console:adverts", store.slug)
    campaigns = Campaign.objects.filter(store=store).select_related("segment").order_by("-ends_on")
    rows = [(each, campaign_status(state, each)) for each in campaigns]
    return page(
        request,
        state,
        "merchandising/adverts.html",
        form=form,
        campaigns=rows,
        unmet=[each for each, status in rows if _falls_short(each) and not status.over],
        schedule=schedule,
        shares=_shares(state, schedule),
    )


@store_view
def campaign(request: HttpRequest, state: StoreState, pk: int) -> HttpResponse:
    found = row_of(state, Campaign, pk)
    stats, names = AdvertStats.objects.filter(campaign=found), _segment_names(state)
    by_creative = _sums(stats, "creative")
    return page(
        request,
        state,
        "merchandising/campaign.html",
        campaign=found,
        status=campaign_status(state, found),
        falls_short=_falls_short(found),
        creatives=[
            (each, _picture(state.store, each), by_creative.get(each.pk))
            for each in found.creatives.select_related("product")
        ],
        cells=[(_cell_title(cell, names), sums) for cell, sums in _sums(stats, "cell").items()],
    )


def _falls_short(campaign: Campaign) -> bool:
    return campaign.enabled and campaign.shortfall >= 0.5


def _picture(store: Store, creative: Creative) -> str:
    return creative.image_url or (picture_url(store, creative.product) if creative.product else "")


def _sums(stats: QuerySet[AdvertStats], by: str) -> dict[Any, dict[str, float]]:
    rows = stats.values_list(by).annotate(Sum("exposures"), Sum("clicks")).order_by(by)
    return {
        key: {"exposures": exposures, "clicks": clicks, "rate": 100 * clicks / (exposures or 1)}
        for key, exposures, clicks in rows
    }


def _shares(state: StoreState, schedule: AdvertSchedule) -> list[tuple[str, list[Any]]]:
    creatives = Creative.objects.filter(campaign__store=state.store).select_related("campaign")
    by_pk, names = creatives.in_bulk(), _segment_names(state)
    return [
        (
            _cell_title(cell, names),
            [(by_pk[pk], 100 * share) for pk, share in shares if pk in by_pk],
        )
        for cell, shares in sorted(schedule.shares.items())
        if shares
    ]


def _segment_names(state: StoreState) -> dict[int, str]:
    return dict(Segment.objects.filter(store=state.store).values_list("pk", "name"))


def _cell_title(cell: str, names: dict[int, str]) -> str:
    slot, standing, segments = cell_parts(cell)
    who = [STANDINGS.get(standing, standing), *(names[pk] for pk in segments if pk in names)]
    return f"{slot.title()} page: {', '.join(who)}"
