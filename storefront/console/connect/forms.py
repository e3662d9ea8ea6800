"""The forms of "Connect your site"."""

from typing import Any

from django import forms

from storefront.api.models import ApiKey
from storefront.console.merchandising.editing import placement_titles
from storefront.console.pickers import ProductField, StoreForm
from storefront.serving.pipeline.placements import KINDS, MAIL
from storefront.serving.runtime.state import StoreState


class SiteForm(forms.ModelForm[ApiKey]):
    """Makes a public key."""

    origins = forms.CharField(
        label="Your site's address",
        max_length=2_000,
        widget=forms.TextInput({"placeholder": "https://shop.example.com", "inputmode": "url"}),
        help_text="As it stands in the browser, with or without www. Put a space between several.",
    )

    class Meta:
        model = ApiKey
        fields = ["origins"]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.label_suffix = ""
        self.initial["origins"] = " ".join(self.instance.origins.split())

    def clean_origins(self) -> str:
        addresses = self.cleaned_data["origins"].replace(",", " ").split() or [","]
        return "\n".join(each if "://" in each else f"https://{each}" for each in addresses)


class PublicKeyForm(SiteForm):
    class Meta:
        model = ApiKey
        fields = ["name", "origins", "calls_a_minute"]
        help_texts = {"calls_a_minute": "From one visitor's address. A page makes about four."}


class SecretKeyForm(forms.ModelForm[ApiKey]):
    class Meta:
        model = ApiKey
        fields = ["name", "read_only"]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.label_suffix = ""


class PreviewForm(StoreForm, forms.Form):
    placement = forms.ChoiceField(required=False)
    product = ProductField(label="On the page of", required=False)

    def __init__(self, data: object, state: StoreState) -> None:
        super().__init__(data, store=state.store, label_suffix="")
        choices = placement_titles(state, KINDS.keys() - {MAIL}).items()
        self.fields["placement"] = forms.ChoiceField(choices=choices, required=False)
