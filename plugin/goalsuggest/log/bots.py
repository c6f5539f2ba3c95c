"""Requests that no person made."""

from functools import lru_cache


@lru_cache(maxsize=4096)
def is_bot(user_agent: str) -> bool:
    """Whether `user_agent` names a crawler or a script. Every browser names itself."""
    import crawleruseragents  # slow to load, and most commands never ask

    return not user_agent or bool(crawleruseragents.is_crawler(user_agent[:512]))
