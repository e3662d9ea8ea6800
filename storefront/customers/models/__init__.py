from storefront.customers.models.activity import Event
from storefront.customers.models.people import Customer, Erasure
from storefront.customers.models.shopping import Basket, Order, OrderLine, Visitor

__all__ = ["Basket", "Customer", "Erasure", "Event", "Order", "OrderLine", "Visitor"]
