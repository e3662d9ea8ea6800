from django.utils.module_loading import import_string

from storefront.connectors.base import Connector
from storefront.connectors.models import Source

# By name, since their readers bring polars, which a web process seldom needs.
CONNECTORS = {
    "woocommerce": "woocommerce.connector.WooCommerceConnector",
    "shopify": "shopify.connector.ShopifyConnector",
    "feed": "feed.FeedConnector",
}


def connector_for(source: Source) -> Connector:
    kind: type[Connector] = import_string(f"storefront.connectors.{CONNECTORS[source.platform]}")
    return kind(source)
