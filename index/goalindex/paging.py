"""Which page of results to show."""

from goaltext import InputError


def nearest_page(page: int, total: int, per_page: int) -> tuple[int, int]:
    """The page of results that exists and is nearest to `page`, and the last that exists."""
    if per_page < 1:
        raise InputError(f"A page of results must hold at least one hit, not {per_page}.")
    last = -(-total // per_page) or 1
    return min(max(page, 1), last), last
