"""The keys that all workers and nodes share: one signs links, and one hashes visitors."""

import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from secrets import token_bytes

import msgspec
from sqlalchemy import delete, select

from goalstore.database import Database
from goalstore.refreshing import Refresher
from goalstore.schema import keys
from goalsuggest.log.privacy import client_network
from goaltext import StorageError
from goaltext.units import DAY

ROTATION_SECONDS = 28 * 7 * DAY
RETRY_SECONDS = 2


class _KeySet(msgspec.Struct):
    signing: bytes
    visitor: bytes
    expires: float


class Keys:
    """The keys are in the database. While it is down, a private copy on this machine serves."""

    def __init__(self, database: Database, clock: Callable[[], float] = time.time) -> None:
        self._database = database
        self._clock = clock
        self._copy = database.folder / "keys.json"
        self._keys: _KeySet | None = None
        self._offline = False
        self._refresher = Refresher(self._refresh)

    @property
    def signing(self) -> bytes:
        """The key that signs links. Ask each time: one made during an outage is provisional."""
        return self._current().signing

    @property
    def visitor_key_id(self) -> str:
        """Tells one visitor key from the next, and gives neither away."""
        return f"{self.visitor_named(''):016x}"[-10:]

    def visitor_at(self, address: str) -> int:
        """The visitor at a client's address. An IPv6 client is its /56."""
        return self._hash(client_network(address), b"address")

    def visitor_named(self, name: str) -> int:
        """The visitor whom a host app, a sign-on proxy or an imported log calls `name`."""
        return self._hash(name, b"name")

    def _hash(self, text: str, kind: bytes) -> int:
        key = self._current().visitor
        digest = blake2b(text.encode(errors="replace"), digest_size=8, key=key, person=kind)
        return int.from_bytes(digest.digest()) >> 1

    def _current(self) -> _KeySet:
        key_set = self._keys
        if key_set and self._offline:
            self._refresher.require(2 * RETRY_SECONDS, patience=0)
            return key_set
        return key_set if key_set and self._clock() < key_set.expires else self._refresh()

    def _refresh(self) -> _KeySet:
        try:
            key_set = self._stored()
        except StorageError:
            key_set = self._keys or self._read_copy() or self._provisional()
            self._keys, self._offline = key_set, True
        else:
            self._keys, self._offline = key_set, False
            if key_set != self._read_copy():
                self._save(key_set, Path.replace)
        return key_set

    def _stored(self) -> _KeySet:
        with self._database.reading() as connection:
            rows = {row.name: row for row in connection.execute(select(keys))}
        now = int(self._clock())
        if len(rows) < 2 or rows["visitor"].created + ROTATION_SECONDS <= now:
            self._renew(now)
            return self._stored()
        signing, visitor = (bytes.fromhex(rows[name].value) for name in ("signing", "visitor"))
        return _KeySet(signing, visitor, rows["visitor"].created + ROTATION_SECONDS)

    def _renew(self, now: int) -> None:
        """Make the keys that are missing or too old. Of several workers, the first wins."""
        expired = (keys.c.name == "visitor") & (keys.c.created <= now - ROTATION_SECONDS)
        fresh = [
            {"name": name, "value": token_bytes(32).hex(), "created": now}
            for name in ("signing", "visitor")
        ]
        with self._database.writing("keys") as connection:
            connection.execute(delete(keys).where(expired))
            connection.execute(self._database.insert(keys).on_conflict_do_nothing(), fresh)

    def _provisional(self) -> _KeySet:
        """Keys for a machine that has never reached the database, agreed among its workers."""
        key_set = _KeySet(token_bytes(32), token_bytes(32), expires=0)
        self._save(key_set, lambda draft, copy: copy.hardlink_to(draft))
        return self._read_copy() or key_set

    def _read_copy(self) -> _KeySet | None:
        try:
            return msgspec.json.decode(self._copy.read_bytes(), type=_KeySet)
        except (OSError, msgspec.DecodeError):
            return None

    def _save(self, key_set: _KeySet, publish: Callable[[Path, Path], object]) -> None:
        with suppress(OSError):
            self._copy.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._copy.parent) as folder:
                draft = Path(folder, "keys")
                draft.touch(mode=0o600)
                draft.write_bytes(msgspec.json.encode(key_set))
                publish(draft, self._copy)
