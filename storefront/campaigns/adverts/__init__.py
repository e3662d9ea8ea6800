"""The advertising engine (report §2)."""

from storefront.campaigns.adverts.serving import Advert, advert_for

__all__ = ["Advert", "advert_for"]
