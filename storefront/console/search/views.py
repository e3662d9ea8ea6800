"""The search page: what shoppers looked for in vain, and the synonyms that mend it."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from storefront.console.frame import page, store_view
from storefront.search.failures import KEPT_FOR
from storefront.search.matching import match
from storefront.search.models import FailedSearch, Synonyms
from storefront.serving.runtime.state import StoreState

MAX_SYNONYMS = 500
FAILURES_SHOWN = 50


class SynonymsForm(forms.ModelForm[Synonyms]):
    class Meta:
        model = Synonyms
        fields = ["terms"]
        labels = {"terms": "Words that mean the same"}

    def clean_terms(self) -> str:
        stored = Synonyms.objects.filter(store=self.instance.store)
        terms: str = self.cleaned_data["terms"]
        if stored.filter(terms__iexact=terms).exists():
            raise forms.ValidationError("The store has these synonyms already.")
        if stored.count() >= MAX_SYNONYMS:
            raise forms.ValidationError(f"A store has at most {MAX_SYNONYMS}. Delete some first.")
        return terms


@store_view
def search(request: HttpRequest, state: StoreState) -> HttpResponse:
    store, start = state.store, request.GET.get("for", "")
    form = SynonymsForm(
        request.POST or None,
        instance=Synonyms(store=store),
        initial={"terms": start and f"{start}, "},
    )
    if form.is_valid():
        messages.success(request, f"A search for any of “{form.save()}” now finds them all.")
        return redirect("console:search", store.slug)
    failures = FailedSearch.objects.filter(store=store)[:FAILURES_SHOWN]
    return page(
        request,
        state,
        "search/search.html",
        form=form,
        synonyms=Synonyms.objects.filter(store=store),
        failures=[(each, int((match(state, each.text).relevance > 0).sum())) for each in failures],
        days=KEPT_FOR.days,
    )


@store_view
@require_POST
def delete(request: HttpRequest, state: StoreState) -> HttpResponse:
    for name, model in (("synonyms", Synonyms), ("failure", FailedSearch)):
        if (pk := request.POST.get(name, "")).isdecimal():
            model.objects.filter(store=state.store, pk=int(pk[:18])).delete()
    return redirect("console:search", state.store.slug)
