"""The site as shipped, plus the baseline view."""

from storefront.config.settings import *  # noqa: F403

ROOT_URLCONF = "benchmarks.urls"
