from django.core.exceptions import ValidationError

from storefront.catalogue.models import Store
from storefront.importing.options import Options


def store_to_fill(slug: str, options: Options) -> Store:
    """The store, or a new one, with the options applied. It is checked but not saved."""
    store = Store.objects.filter(slug=slug).first()
    store = store or Store(slug=slug, name=slug.replace("-", " ").replace("_", " ").title() or slug)
    store.name = options.name or store.name
    store.currency = options.currency.upper() or store.currency
    store.time_zone = options.time_zone or store.time_zone
    try:
        store.clean_fields()
    except ValidationError as error:
        field, messages = next(iter(error.message_dict.items()))
        raise ValidationError(f"{getattr(store, field)!r} will not do. {messages[0]}") from error
    return store
