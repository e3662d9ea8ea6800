"""Recognises crawlers by their user agent."""

from functools import lru_cache

from crawleruseragents import CRAWLER_USER_AGENTS_DATA, matching_crawlers

MAX_AGENT_LENGTH = 400
TOOLS = {"http-library", "browser-automation"}  # apps and a shop's own tests use these


def is_crawler(user_agent: str) -> bool:
    return _is_crawler(user_agent[:MAX_AGENT_LENGTH])


@lru_cache(maxsize=4096)
def _is_crawler(user_agent: str) -> bool:
    matches = (CRAWLER_USER_AGENTS_DATA[at] for at in matching_crawlers(user_agent))
    return any(TOOLS.isdisjoint(match.get("tags", ())) for match in matches)
