from storefront.customers.models.activity import Event
from storefront.customers.models.people import Customer, Erasure
from storefront.customers.models.shopping import Order, OrderLine

__all__ = ["Customer", "Erasure", "Event", "Order", "OrderLine"]
