from typing import Any

from django.urls import URLPattern, path

from storefront.campaigns.analytics.experiments import start, stop
from storefront.campaigns.mail import sending
from storefront.campaigns.plans import progress
from storefront.console.frame import View
from storefront.console.merchandising import adverts, experiments, mail, placements, plans, rules
from storefront.console.merchandising.dashboard import dashboard
from storefront.console.merchandising.editing import RowForm, action_view, edit_view


def _rows(
    prefix: str, name: str, form_class: type[RowForm], edit: View | None = None, **actions: Any
) -> list[URLPattern]:
    return [
        path(f"{prefix}/new/", edit or edit_view(form_class), name=f"new-{name}"),
        path(f"{prefix}/<int:pk>/edit/", edit or edit_view(form_class), name=f"edit-{name}"),
        path(
            f"{prefix}/<int:pk>/<slug:action>/",
            action_view(form_class, **actions),
            name=f"{name}-action",
        ),
    ]


urlpatterns = [
    path("dashboard/", dashboard, name="dashboard"),
    path("placements/", placements.placements, name="placements"),
    path("placements/new/", placements.create, name="new-placement"),
    path("placements/<slug:name>/", placements.placement, name="placement"),
    path("placements/<slug:name>/delete/", placements.delete, name="delete-placement"),
    path("rules/", rules.rules, name="rules"),
    *_rows("rules", "rule", rules.RuleForm, rules.rule, pause=rules.pause, resume=rules.resume),
    *_rows("segments", "segment", rules.SegmentForm),
    path("promotions/", placements.promotions, name="promotions"),
    *_rows("promotions", "promotion", placements.PromotionListForm),
    path("plans/", plans.plans, name="plans"),
    path("plans/<int:pk>/", plans.plan, name="plan"),
    *_rows(
        "plans",
        "plan",
        plans.PlanForm,
        on=progress.switch_on,
        off=progress.switch_off,
        solve=progress.queue_solving,
    ),
    path("adverts/", adverts.adverts, name="adverts"),
    path("adverts/<int:pk>/", adverts.campaign, name="campaign"),
    *_rows("adverts", "campaign", adverts.CampaignForm, pause=adverts.pause, resume=adverts.resume),
    path("mail/", mail.mailings, name="mailings"),
    path("mail/<int:pk>/", mail.mailing, name="mailing"),
    path("mail/<int:pk>/audience.csv", mail.export, name="mailing-export"),
    path("mail/<int:pk>/test/", mail.test_send, name="mailing-test"),
    *_rows("mail", "mailing", mail.MailingForm, send=sending.start, stop=sending.pause),
    path("outbox/", mail.outbox, name="outbox"),
    path("experiments/", experiments.experiments, name="experiments"),
    path("experiments/<int:pk>/", experiments.experiment, name="experiment"),
    *_rows("experiments", "experiment", experiments.ExperimentForm, start=start, stop=stop),
]
