"""What is asked of Shopify's GraphQL API."""

PRODUCT_FIELDS = """
    id handle title descriptionHtml status publishedAt productType vendor tags
    updatedAt category { fullName } featuredMedia { preview { image { url } } }
"""
VARIANT_FIELDS = """
    id sku price availableForSale inventoryQuantity inventoryPolicy selectedOptions { name value }
    inventoryItem { tracked unitCost { amount } }
"""
ORDER_FIELDS = """
    id name email test processedAt updatedAt cancelledAt displayFinancialStatus currencyCode
    customer { id } customerAcceptsMarketing customAttributes { key value }
"""
LINE_FIELDS = """
    id name sku quantity currentQuantity product { id } variant { id }
    originalUnitPriceSet { shopMoney { amount } }
"""
CUSTOMER_FIELDS = """
    id firstName lastName tags updatedAt defaultEmailAddress { emailAddress marketingState }
"""
# The fields of each kind's bulk export.
EXPORTS = {
    "products": f"{PRODUCT_FIELDS} variants {{ edges {{ node {{ {VARIANT_FIELDS} }} }} }}",
    "customers": CUSTOMER_FIELDS,
    "orders": f"{ORDER_FIELDS} lineItems {{ edges {{ node {{ {LINE_FIELDS} }} }} }}",
}

SHOP = """{
    shop { name currencyCode ianaTimezone primaryDomain { url } }
    currentAppInstallation { accessScopes { handle } }
}"""
START_BULK = """mutation ($query: String!) {
    bulkOperationRunQuery(query: $query) { bulkOperation { id } userErrors { message } }
}"""
BULK = "query ($id: ID!) { bulkOperation(id: $id) { status errorCode url } }"
SUBSCRIPTIONS = """query ($uri: String!) {
    webhookSubscriptions(first: 100, uri: $uri) { nodes { id topic } }
}"""
SUBSCRIBE = """mutation ($topic: WebhookSubscriptionTopic!, $uri: String!) {
    webhookSubscriptionCreate(topic: $topic, webhookSubscription: {uri: $uri}) {
        userErrors { message }
    }
}"""
UNSUBSCRIBE = """mutation ($id: ID!) {
    webhookSubscriptionDelete(id: $id) { userErrors { message } }
}"""
STOCKED = """query ($id: ID!) {
    inventoryItem(id: $id) { variants(first: 10) { nodes { product { id } } } }
}"""


def export(kind: str, search: str) -> str:
    arguments = f'(query: "{search}")' if search else ""
    return f"{{ {kind}{arguments} {{ edges {{ node {{ {EXPORTS[kind]} }} }} }} }}"


def _one(kind: str, fields: str, connection: str, child_fields: str) -> str:
    return f"""query ($id: ID!, $after: String) {{
        record: {kind}(id: $id) {{
            {fields}
            children: {connection}(first: 100, after: $after) {{
                nodes {{ {child_fields} }} pageInfo {{ hasNextPage endCursor }}
            }}
        }}
    }}"""


PRODUCT = _one("product", PRODUCT_FIELDS, "variants", VARIANT_FIELDS)
CUSTOMER = f"query ($id: ID!) {{ record: customer(id: $id) {{ {CUSTOMER_FIELDS} }} }}"
ORDER = _one("order", ORDER_FIELDS, "lineItems", LINE_FIELDS)
