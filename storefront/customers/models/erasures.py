import hashlib
import hmac
import secrets

from django.db import models

from storefront.catalogue.models import Store


def new_secret() -> str:
    return secrets.token_hex(32)


class ErasureKey(models.Model):
    """The key of one store's erasure digests. No page or export shows it.

    It is kept in the database, since a restore that lacked it would let the erased back in.
    """

    store = models.OneToOneField(Store, models.CASCADE, primary_key=True)
    secret = models.CharField(max_length=64, default=new_secret, editable=False)

    def __str__(self) -> str:
        return f"The erasure key of {self.store}"

    def digest(self, id_or_email: str) -> str:
        """The inner hash is what 0.1.0 stored, so its erasures could be keyed afterwards."""
        text = id_or_email.casefold() if "@" in id_or_email else id_or_email
        unkeyed = hashlib.sha256(text.encode()).hexdigest()
        return hmac.digest(self.secret.encode(), unkeyed.encode(), "sha256").hex()


class Erasure(models.Model):
    """Remembers, by a keyed digest alone, an id or address that no import may bring back."""

    store = models.ForeignKey(Store, models.CASCADE)
    digest = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["store", "digest"], name="one_erasure")]

    def __str__(self) -> str:
        return self.digest
