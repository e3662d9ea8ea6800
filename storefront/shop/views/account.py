"""A customer's own pages: see, edit, download and erase what the store knows."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse, JsonResponse
from django.views.decorators.debug import sensitive_post_parameters

from storefront.customers.consent import confirm_consent, is_confirmation
from storefront.customers.models import Customer, Event
from storefront.customers.models.activity import NOT_RETURNED
from storefront.customers.privacy import erase, export_customer
from storefront.customers.recording import mark_changed
from storefront.serving.models import Click
from storefront.serving.pipeline import impressions
from storefront.shop.accounts import EraseForm, ProfileForm, customer_with
from storefront.shop.decorators import SeeOther, action, shop_view, with_customer
from storefront.shop.interests import interests_of
from storefront.shop.page import Page
from storefront.shop.stars import stars_of
from storefront.shop.visit import Visit

MAX_LISTED = 30


@shop_view
@with_customer
def account(visit: Visit, customer: Customer) -> HttpResponse:
    form = ProfileForm(visit.request.POST or None, customer, visit.state)
    if form.is_valid():
        form.save()
        messages.success(visit.request, "Your details are saved.")
        return SeeOther(visit.shop.urls["account"])
    events = customer.event_set.all()
    return Page(visit).render(
        "account.html",
        customer=customer,
        form=form,
        interests=interests_of(visit),
        ratings=_ratings(visit, customer),
        views=events.filter(kind=Event.Kind.VIEW).count(),
        purchases=events.filter(NOT_RETURNED, kind=Event.Kind.PURCHASE).count(),
        orders=[] if customer.simulated else customer.order_set.order_by("-pk")[:MAX_LISTED],
    )


@action
@with_customer
def forget_views(visit: Visit, customer: Customer) -> HttpResponse:
    """Deletes their views, and unlinks the lists that they were shown, which would tell them."""
    impressions.flush()
    with transaction.atomic():
        customer.event_set.filter(kind__lte=Event.Kind.BASKET).delete()
        Click.objects.filter(impression__customer=customer).update(visit_id="")
        customer.impression_set.update(customer=None, visit_id="")
        mark_changed([customer.pk])
    visit.last_viewed = 0
    messages.success(visit.request, "We have forgotten what you looked at.")
    return SeeOther(visit.shop.urls["account"])


@shop_view
@with_customer
def download(visit: Visit, customer: Customer) -> HttpResponse:
    if customer.simulated:  # their record holds traces of everyone who has shopped as them
        reason = "Only a real account has data to download."
        return Page(visit).render("refused.html", 403, reason=reason)
    attachment = {"Content-Disposition": f'attachment; filename="{visit.store.slug}-my-data.json"'}
    return JsonResponse(
        export_customer(customer), json_dumps_params={"indent": 2}, headers=attachment
    )


@sensitive_post_parameters("password")
@shop_view
@with_customer
def erase_account(visit: Visit, customer: Customer) -> HttpResponse:
    form = EraseForm(visit.request.POST or None)
    if form.is_valid() and customer.user:
        name, password = customer.user.username, form.cleaned_data["password"]
        if customer_with(visit.request, visit.store, name, password) == customer:
            erase(customer)
            visit.sign_out()
            messages.success(visit.request, "Your account and its history are erased.")
            return SeeOther(visit.shop.urls["home"])
        form.add_error("password", "That is not your password.")
    return Page(visit).render("erase.html", form=form)


@shop_view
def confirm_address(visit: Visit, pk: int, token: str) -> HttpResponse:
    """Only a POST confirms, because mail scanners follow links."""
    customer = Customer.objects.filter(store=visit.store, pk=pk).first()
    if customer is None or not is_confirmation(customer, token):
        reason = "This link has been used, or is too old. Your account shows if you get offers."
        return Page(visit).render("refused.html", 400, reason=reason)
    if visit.request.method != "POST":
        return Page(visit).render("confirm.html", email=customer.email)
    confirm_consent(customer)
    messages.success(visit.request, "Your address is confirmed. We will mail you offers.")
    return SeeOther(visit.shop.urls["home"])


@shop_view
def privacy(visit: Visit) -> HttpResponse:
    return Page(visit).render("privacy.html")


def _ratings(visit: Visit, customer: Customer) -> list[dict[str, object]]:
    """Their latest word on each product, newest first. A dislike has no stars."""
    said = customer.event_set.filter(kind__gte=Event.Kind.RATING).order_by("-pk")
    latest = dict[int, float | None]()
    for product_pk, value in said.values_list("product", "value")[: 4 * MAX_LISTED]:
        latest.setdefault(product_pk, value)
    scale = visit.store.scale
    stars = {pk: f"{stars_of(v, scale):.2g}" for pk, v in latest.items() if v is not None}
    products = visit.shop.products.by_pk(list(latest)[:MAX_LISTED])
    return [{"product": product, "stars": stars.get(product.pk)} for product in products]
