"""Tokens that only we can have written."""

from hashlib import blake2b
from hmac import compare_digest


class Signer:
    """Keyed BLAKE2 takes a microsecond a link, which matters on a page of a dozen."""

    def __init__(self, key: bytes) -> None:
        self._keyed = blake2b(key=key, digest_size=12, person=b"links")

    def seal(self, facts: str, subject: str) -> str:
        """A token that states `facts`, and is good only together with `subject`."""
        digest = self._keyed.copy()
        digest.update(f"{facts}\n{subject}".encode(errors="replace"))
        return f"{facts}.{digest.hexdigest()}"

    def unseal(self, token: str, subject: str) -> str | None:
        """The token's facts, or None if it or its subject was altered."""
        facts = token.rpartition(".")[0]
        genuine = token.isascii() and compare_digest(token, self.seal(facts, subject))
        return facts if genuine and "\n" not in facts else None
