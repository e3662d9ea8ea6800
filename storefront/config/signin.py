from typing import Any

from axes.backends import AxesStandaloneBackend
from django.contrib.auth.backends import ModelBackend
from django.http import HttpRequest


class ThrottledBackend(ModelBackend, AxesStandaloneBackend):  # type: ignore[misc]
    """Passwords, behind axes. As the only backend, `login()` need not be told which was used."""

    def authenticate(
        self,
        request: HttpRequest | None,
        username: str | None = None,
        password: str | None = None,
        **others: Any,
    ) -> Any:
        if request is not None:
            AxesStandaloneBackend.authenticate(self, request, username, password, **others)
        return super().authenticate(request, username, password, **others)
