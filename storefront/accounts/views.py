"""Password reset, for shoppers and staff alike."""

import logging
from collections.abc import Iterable, Iterator
from typing import Any

from axes.utils import reset
from django.apps import apps
from django.conf import settings
from django.contrib.auth import views
from django.contrib.auth.forms import PasswordResetForm
from django.core.cache import cache
from django.core.mail import send_mail
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import reverse

from storefront.accounts.mail import can_mail

SECONDS_BETWEEN_MAILS = 300
log = logging.getLogger(__name__)


class ResetForm(PasswordResetForm):
    def get_users(self, email: str) -> Iterator[Any]:
        users: Iterable[Any] = super().get_users(email)
        return (user for user in users if can_mail(_shops_in_demos_only(user)))

    def send_mail(  # type: ignore[override]
        self,
        subject_template: str,
        body_template: str,
        context: dict[str, Any],
        sender: str | None,
        address: str,
        **_: Any,
    ) -> None:
        """Sends an account one mail in five minutes. One that the server refused does not count.

        The page is the same in every case, so that it does not tell who has an account.
        """
        key = f"reset:{context['user'].pk}"
        if not cache.add(key, True, SECONDS_BETWEEN_MAILS):
            return
        subject = "".join(render_to_string(subject_template, context).splitlines())
        try:
            send_mail(subject, render_to_string(body_template, context), sender, [address])
        except (OSError, ValueError) as error:  # the server's refusal, or an unusable address
            cache.delete(key)
            log.error("A password reset mail was not sent: %s", error)


def _shops_in_demos_only(user: Any) -> bool:
    demos = list(user.customer_set.values_list("store__is_demo", flat=True))
    return bool(demos) and all(demos) and not (user.is_staff or user.is_superuser)


def link_sent(request: HttpRequest) -> HttpResponse:
    return render(
        request, "accounts/sent.html" if settings.EMAIL_URL else "accounts/in_outbox.html"
    )


class AskForLink(views.PasswordResetView):
    form_class = ResetForm
    template_name = "accounts/ask.html"
    email_template_name = "accounts/mail.txt"
    subject_template_name = "accounts/subject.txt"

    def dispatch(self, request: HttpRequest, *args: Any, **parts: Any) -> HttpResponseBase:
        """Refuses where no link can be sent to anyone."""
        if not can_mail(apps.get_model("catalogue.Store").objects.filter(is_demo=True).exists()):
            return render(request, "accounts/no_mail.html")
        return super().dispatch(request, *args, **parts)


class ChoosePassword(views.PasswordResetConfirmView):
    template_name = "accounts/choose.html"
    success_url = "/"

    def form_valid(self, form: Any) -> HttpResponse:
        reset(username=form.user.get_username())  # the guesses before a reset were their own
        super().form_valid(form)
        store = form.user.customer_set.values_list("store__slug", flat=True).first()
        sign_in = reverse("shop:sign-in", args=[store]) if store else settings.LOGIN_URL
        return render(self.request, "accounts/changed.html", {"sign_in": sign_in})
