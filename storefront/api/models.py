import hashlib
import hmac
import secrets
from collections.abc import Iterable
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator, URLValidator
from django.db import models, transaction
from django.utils import timezone

from storefront.catalogue.models import StorePart

SHOWN_CHARACTERS = 10
EXAMPLE_KEY = "The example site"  # the name of the key that `ira demo` makes
USUAL_PORTS = {"http": 80, "https": 443}


def clean_origins(addresses: Iterable[str]) -> str:
    """The addresses as browsers name them in the `Origin` header, one a line."""
    return "\n".join(dict.fromkeys(map(_origin, addresses)))


def _origin(address: str) -> str:
    try:
        URLValidator(list(USUAL_PORTS))(address)
        url = urlsplit(address)
        host, port = (url.hostname or "").encode("idna").decode(), url.port
    except (ValidationError, ValueError):
        message = f"{address!r} is not a site's address. Write one like https://shop.example.com."
        raise ValidationError({"origins": message}) from None
    suffix = "" if port in (None, USUAL_PORTS[url.scheme]) else f":{port}"
    return f"{url.scheme}://{f'[{host}]' if ':' in host else host}{suffix}"


class ApiKey(StorePart):
    """Opens one store's API. The secret is random and long, so a plain digest protects it.

    A key with origins is public: it stands in a site's pages, and opens only what a browser needs.
    """

    name = models.CharField(max_length=100, blank=True, help_text="Who or what uses it.")
    prefix = models.CharField("starts with", max_length=SHOWN_CHARACTERS, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    read_only = models.BooleanField(default=False, help_text="It may ask, but change nothing.")
    origins = models.TextField(
        blank=True, help_text="For a public key: the sites that may use it, one a line."
    )
    calls_a_minute = models.PositiveIntegerField(
        default=300,
        validators=[MinValueValidator(1)],
        help_text="For a public key: the limit for one address, in each web process.",
    )
    public_token = models.CharField("public key", max_length=64, blank=True, editable=False)
    signing_secret = models.CharField(max_length=64, blank=True, editable=False)
    first_view_at = models.DateTimeField(null=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    revoked_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return f"{self.prefix}… {self.name}".strip()

    def clean(self) -> None:
        self.origins = clean_origins(self.origins.split())
        if self.pk and bool(self.origins) != self.is_public:
            message = "A public key needs a site, and a secret key cannot become public."
            raise ValidationError({"origins": message})

    @property
    def is_public(self) -> bool:
        return bool(self.public_token)

    @property
    def rights(self) -> str:
        limited = "public" if self.is_public else "read-only" if self.read_only else ""
        return "revoked" if self.revoked_at else limited or "full"

    def allows(self, origin: str) -> bool:
        return self.is_public and origin in self.origins.split()

    def signature(self, customer_id: str) -> str:
        """What a site's theme must send with the id: its HMAC-SHA256, in hexadecimal."""
        return hmac.digest(self.signing_secret.encode(), customer_id.encode(), "sha256").hex()

    @staticmethod
    def digest_of(secret: str) -> str:
        return hashlib.sha256(secret.encode()).hexdigest()

    def issue(self) -> str:
        """Saves the key and returns it. Unless it is public, it can never be read again."""
        secret = f"ira_{secrets.token_hex(24)}"
        if self.origins:
            secret = self.public_token = f"pub_{secrets.token_hex(16)}"
            self.signing_secret = secrets.token_hex(32)
        self.prefix, self.digest = secret[:SHOWN_CHARACTERS], self.digest_of(secret)
        self.save()
        return secret

    def reserve(self) -> None:
        """Saves a key that opens nothing until `issue_reserved`, so no secret waits anywhere."""
        self.digest = secrets.token_hex(32)
        self.save()

    @transaction.atomic
    def issue_reserved(self) -> str:
        """The secret, for the first page that shows this key. Blank ever after."""
        self.refresh_from_db(from_queryset=ApiKey.objects.select_for_update())
        return "" if self.prefix else self.issue()

    def revoke(self) -> None:
        self.revoked_at = self.revoked_at or timezone.now()
        self.save(update_fields=["revoked_at"])
