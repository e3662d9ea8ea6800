from django.apps import AppConfig
from django.db.models.signals import post_migrate


class CampaignsConfig(AppConfig):
    name = "storefront.campaigns"

    def ready(self) -> None:
        from storefront.campaigns.roles import create_group

        post_migrate.connect(create_group, sender=self)
