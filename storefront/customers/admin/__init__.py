"""The admin pages of customers and what they did."""

from storefront.customers.admin import activity as activity
from storefront.customers.admin import people as people
