"""The admin pages of stores, categories and products."""

from storefront.catalogue.admin import pages as pages
