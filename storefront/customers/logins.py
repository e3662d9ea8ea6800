"""The logins of shoppers. Each store has its own, even for one address."""

from django.contrib.auth.models import User


def username(store_pk: int, email: str) -> str:
    return User.normalize_username(f"store{store_pk}+{email.lower()}")
