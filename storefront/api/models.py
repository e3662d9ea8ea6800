import hashlib
import secrets

from django.db import models
from django.utils import timezone

from storefront.catalogue.models import StorePart

SHOWN_CHARACTERS = 10


class ApiKey(StorePart):
    """Opens one store's API. The secret is random and long, so a plain digest protects it."""

    name = models.CharField(max_length=100, blank=True, help_text="Who or what uses it.")
    prefix = models.CharField("starts with", max_length=SHOWN_CHARACTERS, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    read_only = models.BooleanField(default=False, help_text="It may ask, but change nothing.")
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    revoked_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return f"{self.prefix}… {self.name}".strip()

    @staticmethod
    def digest_of(secret: str) -> str:
        return hashlib.sha256(secret.encode()).hexdigest()

    def issue(self) -> str:
        """Saves the key and returns its secret, which can never be read again."""
        secret = f"ira_{secrets.token_hex(24)}"
        self.prefix, self.digest = secret[:SHOWN_CHARACTERS], self.digest_of(secret)
        self.save()
        return secret

    def revoke(self) -> None:
        self.revoked_at = self.revoked_at or timezone.now()
        self.save()
