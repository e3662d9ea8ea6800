"""Signing up, in and out."""

from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.signals import user_logged_in
from django.http import HttpResponse
from django.views.decorators.debug import sensitive_post_parameters

from storefront.customers.models import Customer
from storefront.shop.accounts import SignInForm, SignUpForm, confirmation_notice
from storefront.shop.decorators import SeeOther, action, leave_for, next_url, shop_view
from storefront.shop.interests import interests_of
from storefront.shop.page import Page
from storefront.shop.visit import Visit


@sensitive_post_parameters("password")
@shop_view
def sign_in(visit: Visit) -> HttpResponse:
    form = SignInForm(visit.request.POST or None)
    if form.is_valid() and (customer := form.customer(visit.request, visit.store)):
        return _welcome(visit, customer, f"Welcome back, {customer}.")
    return Page(visit).render("sign_in.html", form=form, next=next_url(visit))


@sensitive_post_parameters("password")
@shop_view
def sign_up(visit: Visit) -> HttpResponse:
    form = SignUpForm(visit.request.POST or None, visit.store)
    if form.is_valid() and (customer := form.customer()):
        greeting = f"Welcome, {customer}. Your account is ready."
        if customer.consent_requested_at:
            greeting += f" {confirmation_notice()}"
        return _welcome(visit, customer, greeting)
    return Page(visit).render("sign_up.html", form=form, next=next_url(visit))


@action
def sign_out(visit: Visit) -> HttpResponse:
    simulated = visit.who.simulated
    visit.sign_out()
    now = "You are shopping as yourself again." if simulated else "You are a new guest again."
    messages.success(visit.request, now)
    return leave_for(visit, visit.shop.urls["home"])


def _welcome(visit: Visit, customer: Customer, greeting: str) -> HttpResponse:
    if visit.who.simulated:
        visit.sign_out()
    if not visit.who.customer_pk:
        customer.interests.add(*(category.pk for category in interests_of(visit)))
    if visit.sign_in(customer):
        greeting += " We merged this basket with the one that you had saved."
    # Resets the count of failed attempts, and ends any password reset under way.
    user_logged_in.send(User, request=visit.request, user=customer.user)
    messages.success(visit.request, greeting)
    return SeeOther(next_url(visit))
