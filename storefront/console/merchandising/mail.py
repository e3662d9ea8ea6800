"""Target mail: the audience, a preview, the export, sending, and the outbox."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST

from storefront.campaigns.mail.audience import HEADER, consents
from storefront.campaigns.mail.message import compose, products_of
from storefront.campaigns.mail.recipients import audience_of, reachable
from storefront.campaigns.mail.sending import send_test
from storefront.campaigns.models import Mailing, OutboxMail
from storefront.console.frame import page, store_view
from storefront.console.merchandising.editing import RowForm, job_context, row_of
from storefront.console.merchandising.statuses import mailing_status
from storefront.console.pickers import CustomerField, StoreForm
from storefront.importing.spreadsheets import write_csv
from storefront.serving.pipeline.placements import MAIL, placement_named
from storefront.serving.pipeline.reverse import matching_products
from storefront.serving.runtime.state import StoreState, store_state

PAGE = 25


class MailingForm(RowForm):
    noun, list_url, page_url = "mailing", "console:mailings", "console:mailing"
    layout = {
        "What it offers": "name products categories keywords repeats",
        "The mail": "subject message size rest_days",
    }

    class Meta(RowForm.Meta):
        model = Mailing
        exclude = ["store"]
        widgets = {"message": forms.Textarea({"rows": 5})}

    def clean(self) -> None:
        super().clean()
        given = self.cleaned_data
        if self.instance.state in (Mailing.State.SENDING, Mailing.State.SENT):
            raise ValidationError("This mailing has gone out, so it cannot be changed.")
        products = [product.index for product in given.get("products", ())]
        categories = [category.pk for category in given.get("categories", ())]
        state = store_state(self.store.slug)
        if not self.errors and not matching_products(
            state, products, categories, given["keywords"]
        ):
            self.add_error("products", "Give products, categories or keywords that match some.")


class ReaderForm(StoreForm, forms.Form):
    customer = CustomerField(label="Preview for", required=False)


class TestForm(StoreForm, forms.Form):
    customer = CustomerField()
    address = forms.EmailField()


@store_view
def mailings(request: HttpRequest, state: StoreState) -> HttpResponse:
    counted = [(each, _counts(each)) for each in Mailing.objects.filter(store=state.store)]
    rows = [(each, mailing_status(each, counts), counts) for each, counts in counted]
    return page(request, state, "merchandising/mailings.html", mailings=rows)


@store_view
def mailing(request: HttpRequest, state: StoreState, pk: int) -> HttpResponse:
    found = row_of(state, Mailing, pk)
    reader = ReaderForm(request.GET, store=state.store, label_suffix="")
    counts, deliveries = _counts(found), found.deliveries.select_related("customer")
    context = {
        "mailing": found,
        "status": mailing_status(found, counts),
        "reader": reader,
        "really_sent": bool(settings.EMAIL_URL),
        "placement_off": not placement_named(state, MAIL).enabled,
        "counts": counts,
        **job_context(state, "mail", mailing=pk),
    }
    if counts:  # those with a note come first
        listed = Paginator(deliveries.order_by("-note", "pk"), PAGE)
        context["deliveries"] = listed.get_page(request.GET.get("page"))
    if found.state != Mailing.State.SENDING:
        try:
            context |= _audience(request, state, found, reader)
        except ValidationError as error:
            context["problem"] = " ".join(error.messages)
    return page(request, state, "merchandising/mailing.html", **context)


def _counts(mailing: Mailing) -> dict[str, int]:
    return dict(mailing.deliveries.values_list("state").annotate(Count("pk")).order_by("state"))


def _audience(
    request: HttpRequest, state: StoreState, mailing: Mailing, reader: ReaderForm
) -> dict[str, Any]:
    prospects = audience_of(state, mailing)
    within_reach = reachable(mailing, prospects)
    customer = reader.cleaned_data["customer"] if reader.is_valid() else None
    customer = customer or next((each.customer for each in within_reach or prospects), None)
    message = customer and compose(state, mailing, products_of(state, mailing), customer)
    shown = Paginator(prospects, PAGE).get_page(request.GET.get("page"))
    return {
        "rows": [(prospect, consents(prospect.customer)) for prospect in shown],
        "audience": shown,
        "consenting": sum(consents(prospect.customer) for prospect in prospects),
        "reachable": len(within_reach),
        "recipients": min(len(within_reach), mailing.size),
        "customer": customer,
        "message": message,
        "unlinked": message and not all(offer.url for offer in message.offers),
    }


@store_view
@require_POST
def test_send(request: HttpRequest, state: StoreState, pk: int) -> HttpResponse:
    """Sends the previewed message to an address of staff's choice. It counts for nothing."""
    found, form = row_of(state, Mailing, pk), TestForm(request.POST, store=state.store)
    try:
        if not form.is_valid():
            raise ValidationError("A test needs a valid address, and a customer to preview.")
        customer, address = form.cleaned_data["customer"], form.cleaned_data["address"]
        if not (message := compose(state, found, products_of(state, found), customer)):
            raise ValidationError("None of these products can be offered to this customer.")
        send_test(message, address)
        where = "was sent" if settings.EMAIL_URL else "is in the outbox"
        messages.success(request, f"A test for {address} {where}.")
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    query = urlencode({"customer": request.POST.get("customer", "")})
    return redirect(f"{reverse('console:mailing', args=[state.store.slug, pk])}?{query}")


@store_view
def export(request: HttpRequest, state: StoreState, pk: int) -> HttpResponse:
    try:
        prospects = audience_of(state, row_of(state, Mailing, pk))
    except ValidationError:
        return redirect("console:mailing", state.store.slug, pk)  # which says why
    response = HttpResponse(content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = f'attachment; filename="audience-{pk}.csv"'
    write_csv(response, HEADER, (prospect.row for prospect in prospects))
    return response


@store_view
def outbox(request: HttpRequest, state: StoreState) -> HttpResponse:
    readable = Q(store=state.store)
    if getattr(request.user, "is_superuser", False):
        readable |= Q(store=None)
    pages = Paginator(OutboxMail.objects.filter(readable), PAGE).get_page(request.GET.get("page"))
    really_sent = bool(settings.EMAIL_URL)
    return page(request, state, "merchandising/outbox.html", pages=pages, really_sent=really_sent)
