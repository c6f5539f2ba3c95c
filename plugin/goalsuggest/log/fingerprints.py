"""Short, stable names for texts."""

from hashlib import blake2b


def fingerprint(text: str) -> int:
    """A 63-bit hash, by which both the log and a snapshot look a query or a page up."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest()) >> 1
