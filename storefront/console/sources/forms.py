"""What an owner gives to connect a source. No page shows a secret again."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.text import slugify

from storefront.api.models import clean_origins
from storefront.catalogue.models import Store
from storefront.connectors.connecting import connect


def secret_field(label: str, **options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password", "size": 50})
    return forms.CharField(label=label, max_length=2000, widget=widget, **options)


def address_field(label: str, example: str, **options: Any) -> forms.CharField:
    widget = forms.TextInput({"placeholder": example, "inputmode": "url", "size": 50})
    return forms.CharField(label=label, max_length=2000, widget=widget, **options)


class SourceForm(forms.Form):
    """Without a store, it asks for a new one's name."""

    platform: str

    name = forms.CharField(label="The store's name", max_length=100)

    def __init__(self, data: Any, store: Store | None) -> None:
        super().__init__(data, label_suffix="")
        self.slug = store.slug if store else ""
        if store:
            del self.fields["name"]

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        self.slug = slugify(name)[:50].strip("-") or "store"
        if taken := Store.objects.filter(slug=self.slug).first():
            raise ValidationError(f"/{self.slug}/ is the address of {taken} already.")
        return name

    def connected(self) -> bool:
        """Tries the source. If it fails, the form says why."""
        if self.is_valid():
            secrets = dict(self.cleaned_data)
            name, url = secrets.pop("name", ""), secrets.pop("url")
            try:
                connect(self.slug, self.platform, url, secrets, name)
            except ValidationError as error:
                self.add_error(None, error)
        return self.is_valid()


class WooCommerceForm(SourceForm):
    platform = "woocommerce"

    url = address_field("The shop's address", "https://shop.example.com")
    client_id = secret_field("Consumer key")
    client_secret = secret_field("Consumer secret")


class ShopifyForm(SourceForm):
    platform = "shopify"

    url = address_field("The shop's address at Shopify", "my-shop.myshopify.com", required=False)
    client_id = secret_field("Client id", required=False)
    client_secret = secret_field("Client secret", required=False)
    webhook_secret = secret_field("Or, with no app: the key that signs webhooks", required=False)


class FeedForm(SourceForm):
    platform = "feed"

    url = secret_field("The feed's address", help_text="It is hidden, since it may hold a token.")


FORMS = {form.platform: form for form in (WooCommerceForm, ShopifyForm, FeedForm)}


class ThemeForm(forms.Form):
    site = address_field("Your site's address, as shoppers see it", "https://shop.example.com")
    no_banner = forms.BooleanField(
        label="My shoppers need not be asked for consent",
        required=False,
        help_text="Otherwise strips follow a visit, and are credited with its sales, only once a "
        "cookie banner that supports the WP Consent API says yes.",
    )

    def clean_site(self) -> str:
        site = self.cleaned_data["site"]
        try:
            return clean_origins([site if "://" in site else f"https://{site}"])
        except ValidationError as error:
            raise ValidationError(error.messages) from None
