"""The forms that make, open and edit a customer's account."""

import secrets
from collections import defaultdict
from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import authenticate
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.db import IntegrityError, transaction
from django.forms.utils import pretty_name
from django.http import HttpRequest

from storefront.accounts.mail import can_mail
from storefront.catalogue.models import Store
from storefront.customers.consent import request_consent, withdraw_consent
from storefront.customers.logins import username
from storefront.customers.models import Customer
from storefront.serving.runtime.state import StoreState

LONGEST_EMAIL = 120  # a username holds it, after the store's prefix
USUAL_DEMOGRAPHICS = ("age", "country")
CONSENT = "E-mail me offers picked for me"


def confirmation_notice() -> str:
    where = "that we mail you" if settings.EMAIL_URL else "in the console’s outbox"
    return f"Offers start once you confirm your address, by the link {where}."


def customer_with(request: HttpRequest, store: Store, name: str, password: str) -> Customer | None:
    user = authenticate(request, username=name, password=password)
    if user is None:
        return None
    return Customer.objects.filter(store=store, user=user.pk, simulated=False).first()


def email_field() -> forms.EmailField:
    widget = forms.EmailInput({"autocomplete": "email"})
    return forms.EmailField(label="E-mail address", max_length=LONGEST_EMAIL, widget=widget)


def password_field(autocomplete: str = "current-password", **options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(strip=False, max_length=1000, widget=widget, **options)


class SignInForm(forms.Form):
    email = email_field()
    password = password_field()

    def customer(self, request: HttpRequest, store: Store) -> Customer | None:
        given = self.cleaned_data
        customer = customer_with(
            request, store, username(store.pk, given["email"]), given["password"]
        )
        if customer is None:
            self.add_error(None, "That e-mail address and password match no account in this store.")
        return customer


class SignUpForm(forms.Form):
    name = forms.CharField(max_length=200, widget=forms.TextInput({"autocomplete": "name"}))
    email = email_field()
    password = password_field(
        "new-password", validators=[validate_password], help_text="At least 8 characters."
    )
    mail_consent = forms.BooleanField(label=CONSENT, required=False)

    def __init__(self, data: Any, store: Store) -> None:
        super().__init__(data)
        self.store = store
        if not can_mail(store.is_demo):
            del self.fields["mail_consent"]

    def customer(self) -> Customer | None:
        """Creates a new customer: typing an address proves nothing about whose history it has."""
        store, given = self.store, self.cleaned_data
        user = User(username=username(store.pk, given["email"]), email=given["email"])
        user.set_password(given["password"])
        try:
            with transaction.atomic():
                user.save()
                customer = Customer.objects.create(
                    store=store,
                    user=user,
                    external_id=f"web-{secrets.token_hex(6)}",
                    name=given["name"],
                    email=given["email"],
                )
        except IntegrityError:
            self.add_error("email", "This address has an account here already. Please sign in.")
            return None
        if given.get("mail_consent"):
            request_consent(customer)
        return customer


class EraseForm(forms.Form):
    password = password_field(label="Your password")


class ProfileForm(forms.Form):
    name = forms.CharField(max_length=200)
    personalised = forms.BooleanField(
        label="Personalise my suggestions",
        required=False,
        help_text="When this is off, we neither note what you view nor use your history.",
    )
    mail_consent = forms.BooleanField(label=CONSENT, required=False)

    def __init__(self, data: Any, customer: Customer, state: StoreState) -> None:
        own = {name: getattr(customer, name) for name in self.base_fields}
        waiting = bool(customer.consent_requested_at) and not customer.mail_consent
        super().__init__(data, initial=own | {"mail_consent": customer.mail_consent or waiting})
        self.customer = customer
        if waiting:
            self.fields["mail_consent"].help_text = (
                f"{confirmation_notice()} Save again for a new link: we send one an hour."
                if can_mail(state.store.is_demo)
                else "You get none for now: this site cannot mail you a link to confirm."
            )
        elif not (customer.mail_consent or can_mail(state.store.is_demo)):
            del self.fields["mail_consent"]
        self.held = customer.demographics if isinstance(customer.demographics, dict) else {}
        choices = demographic_choices(state)
        self.traits = {f"about-{name}": name for name in {**choices, **self.held}}
        for key, name in self.traits.items():
            self.fields[key] = _trait_field(name, choices.get(name), self.held.get(name))
        self.order_fields(["name", *self.traits])
        for field in self.fields.values():
            field.disabled = customer.simulated

    def save(self) -> None:
        customer, given = self.customer, self.cleaned_data
        customer.name, customer.personalised = given["name"], given["personalised"]
        customer.demographics = {
            name: given[key] for key, name in self.traits.items() if given[key]
        }
        customer.save(update_fields=["name", "personalised", "demographics"])
        if not given.get("mail_consent"):
            withdraw_consent(customer)
        elif not customer.mail_consent:
            request_consent(customer)


def demographic_choices(state: StoreState) -> dict[str, list[str]]:
    """Only a demo store offers the values that it has seen: real customers' are private."""
    snapshot = state.engines.snapshot
    if not state.store.is_demo or not snapshot:
        return {name: [] for name in USUAL_DEMOGRAPHICS}
    known = snapshot.data.demographics
    choices = defaultdict[str, list[str]](list, {name: [] for name in known.steps})
    for trait in known.traits:
        name, equals, value = trait.partition(" = ")
        if equals:
            choices[name].append(value)
    return dict(choices)


def _trait_field(name: str, choices: list[str] | None, held: object) -> forms.Field:
    held = "" if held is None else str(held)
    options: dict[str, Any] = {"label": f"{pretty_name(name)} (optional)", "initial": held}
    if not choices:
        return forms.CharField(required=False, max_length=200, **options)
    values = {value: value or "Rather not say" for value in ["", *choices, held]}
    return forms.ChoiceField(required=False, choices=list(values.items()), **options)
