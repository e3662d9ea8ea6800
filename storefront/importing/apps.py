from django.apps import AppConfig


class ImportingConfig(AppConfig):
    name = "storefront.importing"

    def ready(self) -> None:
        from storefront.customers.privacy import erasing
        from storefront.importing.tasks import forget_personal_data

        erasing.connect(forget_personal_data)
