"""Password reset, for shoppers and staff alike."""

import hashlib
from typing import Any

from axes.utils import reset
from django.conf import settings
from django.contrib.auth import views
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse

SECONDS_BETWEEN_MAILS = 300


class AskForLink(views.PasswordResetView):
    template_name = "accounts/ask.html"
    email_template_name = "accounts/mail.txt"
    subject_template_name = "accounts/subject.txt"

    def dispatch(self, request: HttpRequest, *args: Any, **parts: Any) -> HttpResponseBase:
        """Without a mail server the link would land in the outbox, which all staff can read."""
        if not settings.EMAIL_URL:
            return render(request, "accounts/no_mail.html")
        return super().dispatch(request, *args, **parts)

    def form_valid(self, form: Any) -> HttpResponse:
        address = hashlib.sha256(form.cleaned_data["email"].casefold().encode()).hexdigest()
        if cache.add(f"reset:{address}", True, SECONDS_BETWEEN_MAILS):
            return super().form_valid(form)
        return redirect(self.get_success_url())


class ChoosePassword(views.PasswordResetConfirmView):
    template_name = "accounts/choose.html"
    success_url = "/"

    def form_valid(self, form: Any) -> HttpResponse:
        reset(username=form.user.get_username())  # the guesses before a reset were their own
        super().form_valid(form)
        store = form.user.customer_set.values_list("store__slug", flat=True).first()
        sign_in = reverse("shop:sign-in", args=[store]) if store else settings.LOGIN_URL
        return render(self.request, "accounts/changed.html", {"sign_in": sign_in})
