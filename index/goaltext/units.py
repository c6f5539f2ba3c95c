"""Spans of time in seconds, and counts with their nouns."""

HOUR = 3600
DAY = 24 * HOUR


def counted(number: int, noun: str) -> str:
    """As in "1 page" and "1,200 searches"."""
    ending = "" if number == 1 else "es" if noun.endswith("ch") else "s"
    return f"{number:,} {noun}{ending}"
