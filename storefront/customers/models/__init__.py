from storefront.customers.models.activity import Event
from storefront.customers.models.erasures import Erasure, ErasureKey
from storefront.customers.models.people import Customer
from storefront.customers.models.shopping import Basket, Order, OrderLine, Visitor

__all__ = ["Basket", "Customer", "Erasure", "ErasureKey", "Event", "Order", "OrderLine", "Visitor"]
