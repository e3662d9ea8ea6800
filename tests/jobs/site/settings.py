"""For workers that the tests start: the site's settings, and the jobs of `tasks.py`."""

from storefront.config.settings import *  # noqa: F403
from storefront.config.settings import INSTALLED_APPS

INSTALLED_APPS.append("tests.jobs.site")
