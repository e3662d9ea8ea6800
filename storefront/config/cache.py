"""Redis as a cache. While it is down every read misses, so that pages go on."""

from collections.abc import Callable
from typing import Any

from django.core.cache.backends.redis import RedisCache
from redis import RedisError


def _or(method: Callable[..., Any], otherwise: object) -> Callable[..., Any]:
    def forgiving(*args: Any, **options: Any) -> Any:
        try:
            return method(*args, **options)
        except RedisError:
            return otherwise

    return forgiving


class ForgivingRedisCache(RedisCache):
    add = _or(RedisCache.add, True)
    set = _or(RedisCache.set, None)
    delete = _or(RedisCache.delete, False)
    incr = _or(RedisCache.incr, 1)

    def get(self, key: Any, default: Any = None, version: int | None = None) -> Any:
        return _or(super().get, default)(key, default, version)
