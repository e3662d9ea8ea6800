from datetime import timedelta

from storefront.jobs.registry import every
from storefront.search import failures


@every(timedelta(hours=6))
def prune_failed_searches() -> None:
    failures.prune()
